// The sum over a sample's alignments, forward and backward in time.
//
// Probabilities soon leave the range of a double, and one scale for a whole step would lose a path
// that is unlikely now and decisive later. Logarithms would cost several exponentials a cell. So
// each cell has a mantissa from one to two and an exponent of its own, minus infinity for zero.

#include "kernel/primitives/ctc.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numbers>
#include <span>
#include <vector>

#include "core/thread_pool.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace {

using kernel::Ctc;

constexpr double kNever = -HUGE_VAL;
/// Adding this to an exponent leaves its biased bits at the end of the sum's.
constexpr double kBiasing = 0x1p52 + 1023;

/// For whole numbers up to 1023. NaN, the difference of two that are `kNever`, gives zero.
double two_to_the(double exponent) {
  const double biased = std::max(0x1p52, exponent + kBiasing);
  return std::bit_cast<double>(std::bit_cast<std::uint64_t>(biased) << 52);
}

/// Rows of probabilities, at first all zero. Two zeros lie before each row.
class ScaledRows {
 public:
  struct Row {
    double* __restrict mantissas;
    double* __restrict exponents;
  };
  ScaledRows(std::int64_t count, std::int64_t width)
      : count_(count),
        pitch_(width + 2),
        mantissas_(count * pitch_, 1),
        exponents_(count * pitch_, kNever) {}
  /// Later rows take the place of earlier ones.
  Row operator[](std::int64_t index) {
    const std::int64_t start = index % count_ * pitch_ + 2;
    return {mantissas_.data() + start, exponents_.data() + start};
  }

 private:
  std::int64_t count_;
  std::int64_t pitch_;
  std::vector<double> mantissas_;
  std::vector<double> exponents_;
};
using ScaledRow = ScaledRows::Row;

/// A state is reached from itself, from the one before, or from the one before that if its `skips`
/// is zero rather than `kNever`.
void advance_states(const ScaledRow from, const double* __restrict skips, const ScaledRow emitted,
                    const ScaledRow to, std::int64_t width) {
  constexpr std::uint64_t kFractionBits = (std::uint64_t{1} << 52) - 1;
  for (std::int64_t s = 0; s < width; ++s) {
    const double stay = from.exponents[s];
    const double move = from.exponents[s - 1];
    const double skip = from.exponents[s - 2] + skips[s];
    const double top = std::max(std::max(stay, move), skip);
    const double total = from.mantissas[s] * two_to_the(stay - top) +
                         from.mantissas[s - 1] * two_to_the(move - top) +
                         from.mantissas[s - 2] * two_to_the(skip - top);
    const auto bits = std::bit_cast<std::uint64_t>(total * emitted.mantissas[s]);
    const double carry = std::bit_cast<double>(bits >> 52 | std::bit_cast<std::uint64_t>(0x1p52));
    to.mantissas[s] =
        std::bit_cast<double>((bits & kFractionBits) | std::bit_cast<std::uint64_t>(1.0));
    to.exponents[s] = top + emitted.exponents[s] + (carry - kBiasing);
  }
}

/// The states that a sample's alignments pass through: its labels, with a blank around each.
class Trellis {
 public:
  /// A state's place is that of its class among the sample's distinct ones.
  explicit Trellis(std::vector<std::int64_t> places)
      : places_(std::move(places)), skips_(places_.size(), kNever), emitted_(1, width()) {
    for (std::int64_t s = 3; s < width(); s += 2) {
      if (places_[s] != places_[s - 2]) skips_[s] = 0;
    }
  }
  Trellis reversed() const { return Trellis({places_.rbegin(), places_.rend()}); }

  std::int64_t width() const { return std::ssize(places_); }
  std::int64_t place(std::int64_t state) const { return places_[state]; }

  /// Row zero of these stands before the first step.
  ScaledRows start(std::int64_t rows) const {
    ScaledRows states(rows, width());
    states[0].exponents[0] = 0;
    return states;
  }
  /// Takes one step, in which the distinct classes have the probabilities `classes`.
  void advance(ScaledRow from, ScaledRow classes, ScaledRow to) {
    const ScaledRow emitted = emitted_[0];
    for (std::int64_t s = 0; s < width(); ++s) {
      emitted.mantissas[s] = classes.mantissas[places_[s]];
      emitted.exponents[s] = classes.exponents[places_[s]];
    }
    advance_states(from, skips_.data(), emitted, to, width());
  }

 private:
  std::vector<std::int64_t> places_;
  std::vector<double> skips_;
  ScaledRows emitted_;
};

std::vector<std::int64_t> distinct_classes(std::span<const std::int64_t> labels,
                                           std::int64_t blank) {
  std::vector<std::int64_t> classes(labels.begin(), labels.end());
  classes.push_back(blank);
  std::ranges::sort(classes);
  classes.erase(std::unique(classes.begin(), classes.end()), classes.end());
  return classes;
}

Trellis trellis_for(std::span<const std::int64_t> labels, std::int64_t blank,
                    const std::vector<std::int64_t>& classes) {
  std::vector<std::int64_t> places(2 * labels.size() + 1);
  for (std::size_t s = 0; s < places.size(); ++s) {
    const std::int64_t label = s % 2 == 0 ? blank : labels[s / 2];
    places[s] = std::ranges::lower_bound(classes, label) - classes.begin();
  }
  return Trellis(std::move(places));
}

/// One sample, after the sweep forward in time. Only a gradient needs all steps `kept`.
template <class T>
class Alignments {
 public:
  Alignments(const Array& scores, std::int64_t sample, std::int64_t steps,
             std::span<const std::int64_t> labels, std::int64_t blank, bool kept)
      : steps_(steps),
        classes_(distinct_classes(labels, blank)),
        trellis_(trellis_for(labels, blank, classes_)),
        probabilities_(kept ? steps : 1, std::ssize(classes_)),
        prefixes_(trellis_.start(kept ? steps + 1 : 2)) {
    for (std::int64_t t = 0; t < steps; ++t) {
      const std::int64_t line = t * scores.strides[0] + sample * scores.strides[1];
      read(reinterpret_cast<const T*>(scores.data()) + line, scores.strides[2], probabilities_[t]);
      trellis_.advance(prefixes_[t], probabilities_[t], prefixes_[t + 1]);
    }
    // An alignment ends in the last label or in the blank after it.
    const ScaledRow last = prefixes_[steps];
    const std::int64_t end = trellis_.width() - 1;
    exponent_ = std::max(last.exponents[end], last.exponents[end - 1]);
    for (const std::int64_t s : {end - 1, end}) {
      mantissa_ += last.mantissas[s] * two_to_the(last.exponents[s] - exponent_);
    }
  }

  double loss() const { return 0 - (std::log(mantissa_) + exponent_ * std::numbers::ln2); }

  /// Writes the sample's classes in lines that lie `pitch` apart. The derivative by a score is
  /// minus the share of the probability that passes through its class at its step.
  void write_gradient(double seed, T* lines, std::int64_t pitch) {
    if (loss() == HUGE_VAL) return;
    Trellis backward = trellis_.reversed();
    ScaledRows suffixes = backward.start(2);
    std::vector<double> shares(classes_.size());
    const std::int64_t width = backward.width();
    for (std::int64_t t = steps_, taken = 0; t-- > 0; ++taken) {
      const ScaledRow own = probabilities_[t];
      backward.advance(suffixes[taken], own, suffixes[taken + 1]);
      const ScaledRow before = prefixes_[t + 1];
      const ScaledRow after = suffixes[taken + 1];
      std::ranges::fill(shares, 0);
      for (std::int64_t s = 0; s < width; ++s) {
        // The prefix and the suffix both hold this step's probability.
        const std::int64_t place = backward.place(s);
        const double exponent = (before.exponents[width - 1 - s] - own.exponents[place]) +
                                after.exponents[s] - exponent_;
        shares[place] += before.mantissas[width - 1 - s] * after.mantissas[s] *
                         two_to_the(std::min(exponent, 4.0));
      }
      for (std::size_t k = 0; k < classes_.size(); ++k) {
        lines[t * pitch + classes_[k]] =
            static_cast<T>(-seed * (shares[k] / (own.mantissas[k] * mantissa_)));
      }
    }
  }

 private:
  void read(const T* line, std::int64_t stride, ScaledRow to) {
    for (std::size_t k = 0; k < classes_.size(); ++k) {
      const double power = line[classes_[k] * stride] * std::numbers::log2e;
      const bool is_finite = std::isfinite(power);
      to.exponents[k] = is_finite ? std::floor(power) : kNever;
      to.mantissas[k] = is_finite ? std::exp2(power - to.exponents[k]) : 1;
      if (!is_finite && power != kNever) mantissa_ = std::nan("");
    }
  }

  std::int64_t steps_;
  std::vector<std::int64_t> classes_;
  Trellis trellis_;
  ScaledRows probabilities_;
  ScaledRows prefixes_;
  /// The probability of all alignments together.
  double mantissa_ = 0;
  double exponent_ = kNever;
};

template <class T>
void run_ctc_sample(const Ctc& ctc, const kernel::Operands& operands, std::int64_t sample) {
  const auto row_of = [&](Ctc::Input input) {
    const Array& array = operands.input(input);
    return reinterpret_cast<const std::int64_t*>(array.data()) + sample * array.shape[1];
  };
  const Array& scores = operands.input(Ctc::Scores);
  const std::int64_t* lengths = row_of(Ctc::Lengths);
  const std::span labels(row_of(Ctc::Labels), lengths[1]);
  const bool is_backward = Ctc::is_backward(operands);
  Alignments<T> alignments(scores, sample, lengths[0], labels, ctc.blank, is_backward);
  T* out = reinterpret_cast<T*>(operands.output().data());
  if (!is_backward) {
    out[sample] = static_cast<T>(alignments.loss());
    return;
  }
  const std::int64_t classes = scores.shape[2];
  const std::int64_t pitch = scores.shape[1] * classes;
  T* lines = out + sample * classes;
  for (std::int64_t t = 0; t < scores.shape[0]; ++t) std::fill_n(lines + t * pitch, classes, 0);
  const T seed = reinterpret_cast<const T*>(operands.input(Ctc::Seeds).data())[sample];
  alignments.write_gradient(seed, lines, pitch);
}

void run_ctc(const Ctc& ctc, const kernel::Operands& operands) {
  const Array& scores = operands.input(Ctc::Scores);
  const auto run = scores.dtype == DType::Float64 ? run_ctc_sample<double> : run_ctc_sample<float>;
  const std::int64_t batch = scores.shape[1];
  const std::int64_t grain = 1 + (std::int64_t{1} << 17) * batch / Ctc::work(operands);
  parallel_for(batch, grain, [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t sample = begin; sample < end; ++sample) run(ctc, operands, sample);
  });
}

}  // namespace

void add_ctc(kernel::Backend& backend) { backend.add_kernel<Ctc>(run_ctc); }

}  // namespace ndloom::cpu
