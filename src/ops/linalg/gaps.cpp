#include "ops/linalg/gaps.h"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"
#include "ops/linalg/matrices.h"
#include "ops/linalg/upstream.h"

namespace ndloom::ops {
namespace {

/// One number for each matrix: the length of its vector.
Tensor length_of(const Tensor& vectors) { return as_row(norm(vectors, -1, true)); }
Tensor pair_sums(const Tensor& vectors) { return as_row(vectors) + as_column(vectors); }

Tensor quotients(const Tensor& turns, const Tensor& gaps, const Tensor& idle) {
  return where(idle, 0, scaled_divide(turns, where(idle, 1, gaps)));
}

/// Takes rounding errors out of the values, and leaves their derivatives alone.
Tensor cleared(const Tensor& turns, const Tensor& mask) {
  return turns - where(mask, turns.detach(), 0);
}

/// One matrix of numbers from one to three, made without touching the random generator.
Tensor patternless(const Tensor& like) {
  const std::int64_t n = like.shape(-1);
  const Tensor counts = arange(0, n * n, 1, DType::Float64, like.device());
  return reshape(2 + sin(counts * counts), {n, n}).astype(like.dtype());
}

}  // namespace

bool is_of_sum(const Tensor& of_values) {
  return of_values.size() > 0 && array_of(of_values).strides.back() == 0;
}

/// What is known of each pair of values. None of it is recorded.
struct Gaps::Pairs {
  double epsilon;
  Tensor diagonal;
  /// The sizes of the gap, the turn, its terms and the two columns' gradients.
  Tensor gap;
  Tensor turn;
  Tensor mixing;
  Tensor reach;
  Tensor largest;
  /// The gap costs half the digits, or is lost in the rounding of the pair's own values.
  Tensor near;
  Tensor tied;

  Tensor noise() const { return reach * (kRoundings * epsilon); }
  /// The result changes when the two vectors turn into each other.
  Tensor turns_matter() const { return turn > reach * std::sqrt(epsilon); }
  /// A second derivative would be rounding error over the square of the gap.
  Tensor too_near_for_slopes() const {
    return near & (gap <= largest * (std::sqrt(epsilon) / kRoundings)) & (reach > 0) &
           ~turns_matter();
  }
};

Gaps::Gaps(std::string_view operation, const Tensor& values, const Tensor& of_values,
           Tensors of_vectors)
    : operation_(operation),
      values_(values),
      of_values_(of_values.defined() && !is_of_sum(of_values) ? of_values.detach() : Tensor()),
      of_vectors_(std::move(of_vectors)) {
  std::erase_if(of_vectors_, [](const Tensor& g) { return !g.defined(); });
  for (const Tensor& g : of_vectors_) {
    const Tensor lengths = norm(g.detach(), -2);
    lengths_ = lengths_.defined() ? lengths_ + lengths : lengths;
  }
}

void Gaps::expect_cancellation() {
  if (!of_values_.defined()) return;
  cancels_ = true;
  const Tensor terms = norm(values_.detach(), -1, true) * norm(of_values_, -1, true);
  lengths_ = where(lengths_ == 0, 0, lengths_ + terms);
}

void Gaps::set_source(NodePtr source, const Tensor& left, const Tensor& right) {
  source_ = std::move(source);
  left_ = left;
  right_ = right;
}

Tensor Gaps::over_differences(const Tensor& turns, const Tensor& mixing) const {
  return divide(turns, mixing, values_);
}

Tensor Gaps::over_sums(const Tensor& turns, const Tensor& mixing) const {
  return divide(turns, mixing, -values_);
}

Tensor Gaps::divide(const Tensor& turns, const Tensor& mixing, const Tensor& subtracted) const {
  // Halves keep the gaps finite.
  const Tensor gaps = as_row(values_ / 2) - as_column(subtracted / 2);
  const Tensor halves = turns / 2;
  const Tensor sizes = abs(values_.detach());
  Pairs pairs{epsilon_of(values_.dtype()), on_diagonal(values_), abs(gaps.detach())};
  pairs.largest = as_row(norm(sizes, -1, true, HUGE_VAL));
  pairs.near = ~pairs.diagonal & (pairs.gap <= pairs.largest * std::sqrt(pairs.epsilon));
  if (!any(pairs.near).item<bool>()) return quotients(halves, gaps, pairs.diagonal);

  const double slack = kRoundings * pairs.epsilon;
  pairs.turn = abs(halves.detach());
  pairs.reach = pair_sums(lengths_ / 2);
  pairs.mixing = cancels_ ? pairs.reach : mixing.detach() / 2;
  pairs.tied = pairs.near & (pairs.gap <= maximum(as_row(sizes), as_column(sizes)) * slack);
  return of_values_.defined() ? settle_with_values(pairs, halves, gaps)
                              : settle_without_values(pairs, halves, gaps);
}

/// A function of the vectors alone is defined at repeated values only if turning those vectors
/// never changes it. The turn is then zero at all nearby matrices too, and so is the limit.
Tensor Gaps::settle_without_values(const Pairs& pairs, const Tensor& turns,
                                   const Tensor& gaps) const {
  refuse(pairs.tied & pairs.turns_matter());
  const Tensor flat = pairs.near & (pairs.turn <= pairs.noise());
  const Tensor close = pairs.gap <= pairs.largest * (kRoundings * pairs.epsilon);
  const Tensor idle = (pairs.tied & ~isnan(pairs.turn)) | (close & flat & (pairs.reach > 0));
  const Tensor result = quotients(cleared(turns, flat), gaps, pairs.diagonal | idle);
  return result + unknown_slope(pairs.too_near_for_slopes() & ~idle, result);
}

/// For `v @ h(w) @ v.T` the limit is the slope of `h` times the mixing, and only the mixing is seen
/// here. So a pair is settled only if nothing mixes it.
Tensor Gaps::settle_with_values(const Pairs& pairs, const Tensor& turns, const Tensor& gaps) const {
  const Tensor apart = pairs.near & (pairs.mixing <= pairs.noise());
  const Tensor idle = pairs.tied & apart;
  const Tensor result = quotients(cleared(turns, apart), gaps, pairs.diagonal | idle);

  const Tensor sound = where((pairs.turn > pairs.noise()) & (pairs.gap > 0), result.detach(), 0);
  const Tensor of_values = length_of(of_values_);
  const double tolerance = std::pow(pairs.epsilon, 0.25);
  const Tensor errors = pairs.reach / pairs.gap * pairs.epsilon;
  const Tensor blurred =
      pairs.near & ~apart & (errors > (norm(sound, {-2, -1}, true) + of_values) * tolerance);
  const Tensor unbounded =
      pairs.tied & pairs.turns_matter() & (abs(sound) * std::sqrt(pairs.epsilon) > of_values);
  refuse(unbounded);
  const Tensor hidden = may_hide_a_zero_factor(pairs);
  const Tensor unsettled = blurred | hidden;
  if (!any(unsettled).item<bool>())
    return result + unknown_slope(idle | pairs.too_near_for_slopes(), result);

  // What is lost here may not matter further on.
  if (are_discarded(unsettled)) return where(unsettled, 0, result);
  const Tensor unknown = hidden | (blurred & (pairs.gap == 0));
  const Tensor known = where(unsettled, 0, sound) + diagonal_matrices(of_values_);
  // Roundings usually average out over a column, and where they did not, the quotient shows it.
  const Tensor likely = minimum(errors, abs(result.detach()) + errors / std::sqrt(gaps.shape(-1)));
  if (!are_discarded(unknown) ||
      !are_negligible(where(blurred & ~unknown, likely, 0), known, tolerance)) {
    refuse(unsettled);
  }
  return where(unknown, 0, result);
}

/// Columns with no gradient usually went unused, but `h` may also be zero at their value, as the
/// logarithm is at one. These are the signs of that.
Tensor Gaps::may_hide_a_zero_factor(const Pairs& pairs) const {
  const Tensor used = pair_sums(abs(of_values_));
  const Tensor uneven =
      abs(as_row(of_values_) - as_column(of_values_)) > used * std::sqrt(pairs.epsilon);
  const Tensor at_zero = (as_row(values_.detach()) == 0) & (used > 0);
  Tensor vanished = (length_of(lengths_) == 0) & (length_of(of_values_) > 0);
  // Zeros that are being recorded stand in for a direction, which `unknown_slope` will see.
  if (std::ranges::none_of(of_vectors_, is_tracked))
    vanished = vanished | ~(any(lengths_) | any(of_values_));
  return pairs.tied & (pairs.reach == 0) & (vanished | ((pairs.gap == 0) & (uneven | at_zero)));
}

/// Zeros, whose derivative is NaN for the columns of these pairs: their quotient is known here, but
/// not nearby. Columns that were never used do not pass the NaN on.
Tensor Gaps::unknown_slope(const Tensor& pairs, const Tensor& like) const {
  Tensor nothing = zeros_like(like);
  std::vector<Shape> shapes;
  for (const Tensor& g : of_vectors_) shapes.push_back(g.shape());
  JointNode::record(std::string(operation_), of_vectors_, {nothing}, {pairs},
                    [shapes](const Tensors& saved, const Tensors& g) {
                      const Tensor asked = saved[0] & (g[0] != 0);
                      const Tensor columns = as_row(any(asked, -1) | any(asked, -2));
                      Tensors slopes;
                      for (const Shape& shape : shapes)
                        slopes.push_back(broadcast_to(where(columns, std::nan(""), 0.0), shape));
                      return slopes;
                    });
  return nothing;
}

/// Whether the source makes rounding error of any quotients for these pairs.
bool Gaps::are_discarded(const Tensor& pairs) const {
  const Tensor marks = pairs.astype(real_dtype(values_.dtype()));
  const Tensor even = broadcast_to(mean(marks, {-2, -1}, true), marks.shape());
  return are_negligible(marks, sqrt(even) * patternless(marks),
                        std::pow(epsilon_of(values_.dtype()), 2.0 / 3));
}

/// A covariance cannot change among its null vectors to first order, but it does to second.
bool Gaps::are_negligible(const Tensor& errors, const Tensor& whole, double tolerance) const {
  if (!any(errors).item<bool>()) return true;
  if (source_ == nullptr || is_grad_enabled()) return false;
  const auto spread = [&](const Tensor& q) {
    return matmul(matmul(left_, q.astype(left_.dtype())), adjoint(right_));
  };
  return is_negligible_upstream(*source_, spread(errors * patternless(errors)), spread(whole),
                                tolerance);
}

void Gaps::refuse(const Tensor& pairs) const {
  if (!any(pairs).item<bool>()) return;
  fail(ErrorKind::Autograd,
       "backward: {} found repeated values, where this gradient of its vectors is not determined",
       operation_);
}

}  // namespace ndloom::ops
