// A group whose elements lie in long runs is measured and written while it is in cache. Otherwise,
// as when channels come last, all of a sample's groups advance together, a column to a lane.

#include "kernel/primitives/norm.h"

#include <algorithm>
#include <cmath>
#include <limits>
#include <vector>

#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/epilogue.h"
#include "cpu/primitives/registration.h"
#include "cpu/primitives/row_loops.h"

namespace ndloom::cpu {
namespace {

using kernel::NormLayout;

constexpr std::int64_t kShortestRun = 48;
constexpr std::int64_t kFinishedElements = 8192;
/// The tiles in which columns are summed. Their sums meet in float64.
constexpr std::int64_t kTileRows = 128;
constexpr std::int64_t kTileColumns = 512;

bool goes_by_columns(const NormLayout& layout) {
  return layout.rows > 1 && layout.repeat < kShortestRun;
}

/// Finds one group's moments from sums of its deviations from a guess. One pass usually serves;
/// another follows if the guess was poor, or if the squares left the range.
template <class T>
class MomentSearch {
 public:
  /// A guess from four elements is exact for a constant, and keeps the sums of small integers so.
  MomentSearch(const kernel::Norm& norm, const T* x) : norm_(&norm) {
    if (!norm.centres) return;
    const auto quarter = [&](std::int64_t i) {
      return x[norm.rows * i / 4 * norm.width + std::min(i, norm.span - 1)] / 4;
    };
    frame_.centre = (quarter(0) + quarter(1)) + (quarter(2) + quarter(3));
  }

  /// What to sum in, and once settled what to standardize in.
  const NormFrame<T>& frame() const { return frame_; }
  bool is_settled() const { return is_settled_; }
  double mean() const { return (frame_.centre + excess_) / frame_.scale; }
  double squares() const { return squares_ / frame_.scale / frame_.scale; }

  void take(const NormSums& sums) {
    const double share = 1 / static_cast<double>(norm_->group_size());
    if (frame_.scale == 1 && rescales(sums.products * share)) return;
    squares_ = sums.products;
    if (norm_->centres) {
      const double miss = sums.plain * share;
      squares_ = std::max(squares_ - miss * sums.plain, 0.0);
      const auto nearer = static_cast<T>(frame_.centre + miss);
      excess_ = miss - (static_cast<double>(nearer) - frame_.centre);
      frame_.centre = nearer;
      // The subtraction above may cancel two bits.
      if (sums.products > 4 * squares_ && ++retries_ < 3) return;
    }
    const double factor =
        1 / std::sqrt(squares_ * share + norm_->eps * frame_.scale * frame_.scale);
    frame_.factor = static_cast<T>(factor);
    frame_.offset = static_cast<T>(-excess_ * factor);
    is_settled_ = true;
  }

 private:
  bool rescales(double mean_square) {
    using Limits = std::numeric_limits<T>;
    // Deviations whose squares pass either end of the range are well inside it after this.
    constexpr auto kReach = static_cast<T>(sizeof(T) == 4 ? 0x1p88 : 0x1p600);
    if (!std::isfinite(mean_square)) {
      frame_.scale = 1 / kReach;
    } else if (mean_square + std::abs(norm_->eps) < Limits::min() / Limits::epsilon() &&
               std::abs(frame_.centre) < Limits::epsilon()) {
      frame_.scale = kReach;
    }
    frame_.centre *= frame_.scale;
    return frame_.scale != 1;
  }

  const kernel::Norm* norm_;
  NormFrame<T> frame_{1, 0, 1, 0};
  /// What the centre lacks of the mean.
  double excess_ = 0;
  double squares_ = 0;
  int retries_ = 0;
  bool is_settled_ = false;
};

/// What both directions share. Groups are numbered through all the samples.
template <class T>
struct NormArrays {
  static_assert(sizeof(NormFrame<T>) == kernel::Norm::kFrameSize * sizeof(T));

  static T* elements(const Array& array) { return reinterpret_cast<T*>(array.data()); }

  RowPatch<T> patch(std::int64_t start, std::int64_t rows, std::int64_t length) const {
    return {x + start, g == nullptr ? nullptr : g + start, out + start, rows, length, layout.width};
  }
  std::int64_t start_of(std::int64_t sample, std::int64_t column) const {
    return sample * layout.rows * layout.width + column;
  }
  T weight_of(std::int64_t channel) const { return weight == nullptr ? 1 : weight[channel]; }
  T bias_of(std::int64_t channel) const { return bias == nullptr ? 0 : bias[channel]; }
  static const T* from(const T* vector, std::int64_t column) {
    return vector == nullptr ? nullptr : vector + column;
  }

  const RowLoops<T>& loops;
  const NormLayout& layout;
  const T* x;
  const T* g;
  T* out;
  const T* weight;
  const T* bias;
};

/// One sample, with each coefficient repeated for every column that it serves.
template <class T>
class Columns {
 public:
  /// The last two are the bias on the way forward, and the level and the trend on the way back.
  enum Line : std::uint8_t { Scale, Centre, Factor, Offset, Weight, First, Second, kLineCount };

  Columns(const NormArrays<T>& arrays, std::int64_t sample)
      : arrays_(arrays),
        layout_(arrays.layout),
        start_(arrays.start_of(sample, 0)),
        lines_(kLineCount * layout_.width) {
    for (std::int64_t channel = 0; channel < layout_.channels(); ++channel) {
      set(Weight, channel, layout_.repeat, arrays.weight_of(channel));
      set(First, channel, layout_.repeat, arrays.bias_of(channel));
    }
  }

  void set(Line line, std::int64_t index, std::int64_t span, T value) {
    std::fill_n(&lines_[line * layout_.width + index * span], span, value);
  }
  void set_frame(std::int64_t group, const NormFrame<T>& frame) {
    set(Scale, group, layout_.span, frame.scale);
    set(Centre, group, layout_.span, frame.centre);
    set(Factor, group, layout_.span, frame.factor);
    set(Offset, group, layout_.span, frame.offset);
  }

  /// The sums of each run of `span` columns.
  std::vector<NormSums> sums(std::int64_t span) const {
    const std::int64_t width = layout_.width;
    std::vector<T> parts(bands() * 2 * width);
    for_each_tile([&](const RowPatch<T>& patch, std::int64_t band, std::int64_t column) {
      T* plain = &parts[band * 2 * width + column];
      arrays_.loops.column_sums(patch, frame_from(column), plain, plain + width);
    });
    std::vector<NormSums> totals(width / span);
    for (std::int64_t band = 0; band < bands(); ++band) {
      const T* plain = &parts[band * 2 * width];
      for (NormSums& total : totals) {
        for (std::int64_t i = 0; i < span; ++i, ++plain) total.add({*plain, plain[width]});
      }
    }
    return totals;
  }

  void write(const Epilogue* epilogue = nullptr) const {
    const auto& writers = arrays_.loops.columns;
    for_each_tile([&](const RowPatch<T>& patch, std::int64_t /*band*/, std::int64_t column) {
      if (patch.g == nullptr) {
        writers.result(patch, frame_from(column), at(Weight, column), at(First, column));
        epilogue->finish(patch.out - arrays_.out, patch.length, patch.rows, patch.pitch);
      } else {
        writers.gradient(patch, frame_from(column), at(Weight, column), at(First, column),
                         at(Second, column));
      }
    });
  }

 private:
  std::int64_t bands() const { return ceil_div(layout_.rows, kTileRows); }
  const T* at(Line line, std::int64_t column) const {
    return &lines_[line * layout_.width + column];
  }
  NormFrame<const T*> frame_from(std::int64_t column) const {
    return {at(Scale, column), at(Centre, column), at(Factor, column), at(Offset, column)};
  }

  void for_each_tile(FunctionRef<void(const RowPatch<T>&, std::int64_t, std::int64_t)> body) const {
    const std::int64_t rows = layout_.rows;
    const std::int64_t width = layout_.width;
    const std::int64_t strips = ceil_div(width, kTileColumns);
    const std::int64_t tile_size = std::min(rows, kTileRows) * std::min(width, kTileColumns);
    parallel_for(bands() * strips, row_grain(tile_size), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t tile = begin; tile < end; ++tile) {
        const std::int64_t row = tile / strips * kTileRows;
        const std::int64_t column = tile % strips * kTileColumns;
        body(arrays_.patch(start_ + row * width + column, std::min(kTileRows, rows - row),
                           std::min(kTileColumns, width - column)),
             tile / strips, column);
      }
    });
  }

  const NormArrays<T>& arrays_;
  const NormLayout& layout_;
  std::int64_t start_;
  std::vector<T> lines_;
};

void for_each_index(std::int64_t count, std::int64_t size_of_each, const auto& body) {
  parallel_for(count, row_grain(size_of_each), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t index = begin; index < end; ++index) body(index);
  });
}

template <class T>
class NormForward : NormArrays<T> {
 public:
  NormForward(const RowLoops<T>& row_loops, const kernel::Norm& norm,
              const kernel::Operands& operands)
      : NormArrays<T>{row_loops,
                      norm,
                      elements(operands.input()),
                      nullptr,
                      elements(operands.output()),
                      norm.has_weight ? elements(operands.input(1)) : nullptr,
                      norm.has_bias ? elements(*operands.inputs.back()) : nullptr},
        norm_(norm),
        outputs_(operands.outputs),
        groups_(norm.groups()),
        epilogue_(operands) {}

  void run() const {
    if (goes_by_columns(norm_)) {
      for_each_index(norm_.samples, norm_.rows * norm_.width, [&](auto i) { by_columns(i); });
      return;
    }
    // Small groups that lie side by side are finished together.
    const std::int64_t together = std::max<std::int64_t>(kFinishedElements / norm_.group_size(), 1);
    const std::int64_t line = norm_.rows == 1 ? norm_.samples * groups_ : groups_;
    parallel_for(norm_.samples * groups_, row_grain(norm_.group_size()),
                 [&](std::int64_t begin, std::int64_t end) {
                   while (begin < end) {
                     const std::int64_t count =
                         std::min({together, end - begin, line - begin % line});
                     for (std::int64_t group = begin; group < begin + count; ++group)
                       by_runs(group);
                     epilogue_.finish(this->start_of(begin / groups_, begin % groups_ * norm_.span),
                                      count * norm_.span, norm_.rows, norm_.width);
                     begin += count;
                   }
                 });
  }

 private:
  using NormArrays<T>::elements;
  using NormArrays<T>::loops;

  void by_runs(std::int64_t group) const {
    const std::int64_t column = group % groups_ * norm_.span;
    const std::int64_t start = this->start_of(group / groups_, column);
    const RowPatch<T> whole = this->patch(start, norm_.rows, norm_.span);
    MomentSearch<T> search(norm_, whole.x);
    while (!search.is_settled()) search.take(loops.sums(whole, search.frame()));
    report(group, search);
    if (norm_.copies_input) std::copy_n(whole.x, norm_.span, elements(*outputs_[2]) + start);
    if (norm_.repeat == 1) {
      loops.rows.result(whole, search.frame(), this->from(this->weight, column),
                        this->from(this->bias, column));
      return;
    }
    for (std::int64_t at = 0, channel = column / norm_.repeat; at < norm_.span;
         at += norm_.repeat, ++channel) {
      loops.runs.result(this->patch(start + at, norm_.rows, norm_.repeat), search.frame(),
                        this->weight_of(channel), this->bias_of(channel));
    }
  }

  void by_columns(std::int64_t sample) const {
    Columns<T> columns(*this, sample);
    std::vector<MomentSearch<T>> searches;
    searches.reserve(groups_);
    for (std::int64_t group = 0; group < groups_; ++group) {
      searches.emplace_back(norm_, this->x + this->start_of(sample, group * norm_.span));
      columns.set_frame(group, searches.back().frame());
    }
    while (!std::ranges::all_of(searches, &MomentSearch<T>::is_settled)) {
      const std::vector<NormSums> sums = columns.sums(norm_.span);
      for (std::int64_t group = 0; group < groups_; ++group) {
        if (searches[group].is_settled()) continue;
        searches[group].take(sums[group]);
        columns.set_frame(group, searches[group].frame());
      }
    }
    for (std::int64_t i = 0; i < groups_; ++i) report(sample * groups_ + i, searches[i]);
    columns.write(&epilogue_);
  }

  void report(std::int64_t group, const MomentSearch<T>& search) const {
    if (outputs_.size() < 2) return;
    reinterpret_cast<NormFrame<T>*>(outputs_[1]->data())[group] = search.frame();
    if (outputs_.size() < 3 || norm_.copies_input) return;
    auto* moments = reinterpret_cast<double*>(outputs_[2]->data());
    moments[group] = search.mean();
    moments[norm_.samples * groups_ + group] = search.squares();
  }

  const kernel::Norm& norm_;
  kernel::Arrays outputs_;
  std::int64_t groups_;
  Epilogue epilogue_;
};

template <class T>
class NormBackward : NormArrays<T> {
 public:
  NormBackward(const RowLoops<T>& row_loops, const NormLayout& norm,
               const kernel::Operands& operands)
      : NormArrays<T>{row_loops,
                      norm,
                      elements(operands.input()),
                      elements(operands.input(2)),
                      elements(operands.output()),
                      norm.has_weight ? elements(operands.input(3)) : nullptr,
                      nullptr},
        frames_(reinterpret_cast<const NormFrame<T>*>(operands.input(1).data())),
        outputs_(operands.outputs),
        groups_(norm.groups()),
        channels_(norm.channels()),
        // A weight for each element has a sum for each band of samples, and not for every sample.
        band_(layout.rows == 1 && layout.repeat == 1
                  ? std::clamp<std::int64_t>(layout.samples / 16, 4, 64)
                  : 1),
        parts_(ceil_div(layout.samples, band_) * 2 * channels_) {}

  void run() {
    if (band_ > 1) {
      for_each_index(ceil_div(layout.samples, band_), band_ * layout.width,
                     [&](auto i) { by_rows(i); });
    } else if (goes_by_columns(layout)) {
      for_each_index(layout.samples, layout.rows * layout.width, [&](auto i) { by_columns(i); });
    } else {
      for_each_index(layout.samples * groups_, layout.group_size(), [&](auto i) { by_runs(i); });
    }
    if (outputs_.size() == 1) return;
    std::vector<double> totals(2 * channels_);
    for (std::size_t start = 0; start < parts_.size(); start += totals.size()) {
      for (std::size_t i = 0; i < totals.size(); ++i) totals[i] += parts_[start + i];
    }
    std::copy_n(&totals[channels_], channels_, elements(*outputs_[1]));
    std::copy_n(totals.data(), channels_, elements(*outputs_[2]));
  }

 private:
  using NormArrays<T>::elements;
  using NormArrays<T>::layout;
  using NormArrays<T>::loops;

  T level(const NormSums& sums) const {
    return layout.centres ? static_cast<T>(sums.plain / static_cast<double>(layout.group_size()))
                          : 0;
  }
  T trend(const NormSums& sums) const {
    return static_cast<T>(sums.products / static_cast<double>(layout.group_size()));
  }
  /// Keeps a channel's sums for its parameters, and adds them to its group's.
  void count(std::int64_t sample, std::int64_t channel, const NormSums& own, NormSums& of_group) {
    parts_[2 * sample * channels_ + channel] = static_cast<T>(own.plain);
    parts_[(2 * sample + 1) * channels_ + channel] = static_cast<T>(own.products);
    of_group.add(own, this->weight_of(channel));
  }

  void by_rows(std::int64_t band) {
    const std::int64_t end = std::min(layout.samples, (band + 1) * band_) * groups_;
    for (std::int64_t group = band * band_ * groups_; group < end; ++group) {
      const std::int64_t column = group % groups_ * layout.span;
      const RowPatch<T> row = this->patch(group * layout.span, 1, layout.span);
      const T* weights = this->from(this->weight, column);
      T* plain = &parts_[2 * band * channels_ + column];
      const NormSums sums =
          loops.weighted_sums(row, frames_[group], weights, plain, plain + channels_);
      loops.rows.gradient(row, frames_[group], weights, level(sums), trend(sums));
    }
  }

  void by_runs(std::int64_t group) {
    const std::int64_t sample = group / groups_;
    const std::int64_t first = group % groups_ * (channels_ / groups_);
    const std::int64_t end = first + channels_ / groups_;
    const auto runs_of = [&](std::int64_t channel) {
      return this->patch(this->start_of(sample, channel * layout.repeat), layout.rows,
                         layout.repeat);
    };
    NormSums sums;
    for (std::int64_t channel = first; channel < end; ++channel) {
      count(sample, channel, loops.sums(runs_of(channel), frames_[group]), sums);
    }
    for (std::int64_t channel = first; channel < end; ++channel) {
      loops.runs.gradient(runs_of(channel), frames_[group], this->weight_of(channel), level(sums),
                          trend(sums));
    }
  }

  void by_columns(std::int64_t sample) {
    Columns<T> columns(*this, sample);
    for (std::int64_t i = 0; i < groups_; ++i) columns.set_frame(i, frames_[sample * groups_ + i]);
    const std::vector<NormSums> of_channels = columns.sums(layout.repeat);
    const std::int64_t members = channels_ / groups_;
    for (std::int64_t group = 0; group < groups_; ++group) {
      NormSums sums;
      for (std::int64_t channel = group * members; channel < (group + 1) * members; ++channel) {
        count(sample, channel, of_channels[channel], sums);
      }
      columns.set(Columns<T>::First, group, layout.span, level(sums));
      columns.set(Columns<T>::Second, group, layout.span, trend(sums));
    }
    columns.write();
  }

  const NormFrame<T>* frames_;
  kernel::Arrays outputs_;
  std::int64_t groups_;
  std::int64_t channels_;
  std::int64_t band_;
  /// For each band of samples, its part of the bias's gradient and then of the weight's.
  std::vector<T> parts_;
};

void run_norm(const kernel::Norm& norm, const kernel::Operands& operands) {
  with_row_loops(operands.input().dtype, [&]<class T>(const RowLoops<T>& loops) {
    NormForward<T>(loops, norm, operands).run();
  });
}

void run_norm_gradient(const kernel::NormGradient& norm, const kernel::Operands& operands) {
  with_row_loops(operands.input().dtype, [&]<class T>(const RowLoops<T>& loops) {
    NormBackward<T>(loops, norm, operands).run();
  });
}

}  // namespace

void add_norm(kernel::Backend& backend) {
  backend.add_kernel<kernel::Norm>(run_norm);
  backend.add_kernel<kernel::NormGradient>(run_norm_gradient);
}

}  // namespace ndloom::cpu
