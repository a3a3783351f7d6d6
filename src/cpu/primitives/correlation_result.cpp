// A correlation's result, a box of positions and a panel of channels at a time. The source's patch
// is multiplied by packed weights into a channels-last tile, which is then stored and finished.

#include <algorithm>
#include <cstring>
#include <limits>

#include "core/geometry.h"
#include "core/packed_weights.h"
#include "core/thread_pool.h"
#include "cpu/primitives/correlation_kernels.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

/// Terms that are added up in registers. Changing it changes the last bits.
constexpr std::int64_t kSummedDepth = 256;
constexpr std::int64_t kMostBoxPositions = 512;
/// Fewer rows would not repay reading the weights.
constexpr std::int64_t kLeastBoxRows = 56;
constexpr std::int64_t kPatchBytes = std::int64_t{512} << 10;
/// Row-major planes of this size fill vectors well enough to be the columns of a plain product.
constexpr std::int64_t kLeastPointwisePlane = 128;
constexpr std::int64_t kLeastWinogradSquares = 30;
constexpr std::int64_t kMostWinogradWeights = std::int64_t{10} << 20;

/// The largest squares of which there are enough to repay reading their larger weights. A half
/// weight would have to be kept in float32.
const WinogradLoops* choose_winograd(const Correlation& correlation) {
  for (const WinogradLoops& loops : kernels().convolution->winograd) {
    const std::int64_t points = (loops.side + 2) * (loops.side + 2);
    if (correlation.suits_winograd(loops.side, kLeastWinogradSquares) &&
        correlation.weight->size / 9 * points <= kMostWinogradWeights) {
      return &loops;
    }
  }
  return nullptr;
}

/// Rows cut into boxes, and the channels of each group into `parts` of `columns`.
struct CorrelationTasks {
  Boxes boxes;
  std::int64_t parts;
  std::int64_t columns;
};

/// What a task costs, in multiply-adds.
struct TaskCosts {
  /// For each row and column.
  std::int64_t element;
  /// Each task prepares its rows anew, and reads its columns' weights anew.
  std::int64_t row;
  std::int64_t column;
};

/// The cut that the pool would finish soonest.
CorrelationTasks cut_tasks(const Correlation& correlation, const Box& rows, std::int64_t most_rows,
                           std::int64_t unit, const TaskCosts& costs) {
  const std::int64_t threads = ThreadPool::instance().size();
  const std::int64_t units = ceil_div(correlation.made, unit);
  most_rows = std::min(most_rows, rows.size());
  CorrelationTasks best{Boxes(rows.count, most_rows), 1, correlation.made};
  std::int64_t least = std::numeric_limits<std::int64_t>::max();
  for (std::int64_t cuts = 1; cuts < 2 * threads; cuts += 1 + cuts / 4) {
    const Boxes boxes(rows.count, ceil_div(most_rows, cuts));
    const std::int64_t height = boxes.largest().size();
    for (std::int64_t wanted = 1; wanted <= std::min(units, threads); wanted += 1 + wanted / 4) {
      const std::int64_t columns = std::min(correlation.made, ceil_div(units, wanted) * unit);
      const std::int64_t parts = ceil_div(correlation.made, columns);
      const std::int64_t count = correlation.groups * boxes.size() * parts;
      const std::int64_t each = height * (columns * costs.element + costs.row) +
                                columns * costs.column + kCorrelationGrain / 16;
      const std::int64_t time =
          ceil_div(count, threads) * each + (count > 1 ? kCorrelationGrain : 0);
      if (time >= least) continue;
      least = time;
      best = {boxes, parts, columns};
    }
  }
  return best;
}

using TaskVisitor =
    FunctionRef<void(const Box& box, std::int64_t group, std::int64_t begin, std::int64_t end)>;

void run_tasks(const Correlation& correlation, const CorrelationTasks& tasks, TaskVisitor visit) {
  const std::int64_t per_group = tasks.boxes.size() * tasks.parts;
  const std::int64_t work =
      tasks.boxes.largest().size() * tasks.columns * (correlation.taken * correlation.taps() + 16);
  parallel_for(correlation.groups * per_group, ceil_div(kCorrelationGrain, work),
               [&](std::int64_t first, std::int64_t end) {
                 for (std::int64_t task = first; task < end; ++task) {
                   const std::int64_t begin = task % tasks.parts * tasks.columns;
                   visit(tasks.boxes[task % per_group / tasks.parts], task / per_group, begin,
                         std::min(correlation.made, begin + tasks.columns));
                 }
               });
}

bool is_plain_product(const Correlation& correlation) {
  const CorrelationAxis& x = correlation.axes[3];
  return !correlation.is_depthwise && x.count >= kLeastPointwisePlane && x.source_stride == 1 &&
         x.result_stride == 1 && correlation.is_pointwise();
}

/// The weight, as it is, times row-major planes.
void multiply_planes(const Correlation& correlation, const Epilogue* epilogue) {
  const Array& source = *correlation.source;
  const Array& weight = *correlation.weight;
  const Array& result = *correlation.result;
  const std::int64_t lanes = convolution_loops(result.dtype).lanes;
  const std::int64_t plane = correlation.axes[3].count;
  const std::int64_t size = itemsize(result.dtype);
  Box vectors = correlation.whole();
  vectors.count[3] = ceil_div(plane, lanes);
  const std::int64_t depth = correlation.taken;
  const CorrelationTasks tasks =
      cut_tasks(correlation, vectors, std::min(vectors.count[3], kMostBoxPositions / lanes),
                kMatmulRowUnit, {depth * lanes, 8 * depth * lanes, 8 * depth});
  const std::int64_t height = round_up(kPatchBytes / 4 / kMostBoxPositions, kMatmulRowUnit);
  run_tasks(correlation, tasks, [&](Box box, auto group, auto begin, auto end) {
    box.first[3] *= lanes;
    box.count[3] = std::min(box.count[3] * lanes, plane - box.first[3]);
    std::int64_t from = correlation.source_offset + group * depth * source.strides[1];
    std::int64_t to = correlation.result_offset + group * correlation.made * result.strides[1];
    for (std::size_t i = 0; i < kCorrelationAxes; ++i) {
      from += box.first[i] * correlation.axes[i].source_stride;
      to += box.first[i] * correlation.axes[i].result_stride;
    }
    for (std::int64_t row = begin; row < end; row += height) {
      const std::int64_t rows = std::min(height, end - row);
      const std::int64_t start = to + row * result.strides[1];
      kernels().matmul[result.dtype](
          {rows, box.count[3], depth,
           weight.data() + correlation.weight_at(group, row) * itemsize(weight.dtype),
           correlation.made_stride, correlation.taken_stride, source.data() + from * size,
           source.strides[1], 1, result.data() + start * size, result.strides[1],
           half_type(weight.dtype)});
      if (epilogue) epilogue->finish(result.offset + start, box.count[3], rows, result.strides[1]);
    }
  });
}

class Correlator {
 public:
  Correlator(const Correlation& correlation, const Epilogue* epilogue)
      : correlation_(correlation),
        epilogue_(epilogue != nullptr && *epilogue ? epilogue : nullptr),
        dtype_(correlation.result->dtype),
        size_(itemsize(dtype_)),
        loops_(convolution_loops(dtype_)),
        winograd_(choose_winograd(correlation)),
        side_(winograd_ ? winograd_->side : 1),
        reading_(correlation.by_squares(side_)),
        depth_(correlation.taken * reading_.taps()),
        panel_(loops_.panel),
        tasks_(plan_tasks()),
        patch_(reading_, tasks_.boxes.largest().count,
               correlation.is_depthwise ? std::min(panel_, correlation.made) : correlation.taken,
               correlation.is_depthwise || winograd_),
        tile_extents_(tasks_.boxes.largest().count),
        tile_pitch_(spread_pitch(std::min(panel_, padded_channels()), dtype_)),
        weights_(packed_weights()) {
    tile_extents_[2] *= side_;
    tile_extents_[3] *= side_;
  }

  void run() const { winograd_ ? run_winograd() : run_direct(); }

 private:
  std::int64_t padded_channels() const { return round_up(correlation_.made, loops_.lanes); }
  std::int64_t tile_bytes() const {
    return round_up(Box{{}, tile_extents_}.size() * tile_pitch_ * size_, 64);
  }
  /// Where a panel's weights begin. They are a row of whole vectors for each step of the depth.
  std::int64_t panel_offset(std::int64_t group, std::int64_t column) const {
    return (group * padded_channels() + column) * depth_ * itemsize(correlation_.weight->dtype);
  }

  CorrelationTasks plan_tasks() const {
    std::int64_t read = correlation_.is_depthwise ? panel_ : correlation_.taken;
    for (const CorrelationAxis& axis : reading_.axes) {
      read *= winograd_ ? axis.taps : std::min(axis.stride, axis.taps);
    }
    const std::int64_t most = std::max(
        kLeastBoxRows, std::min(kPatchBytes / (read * size_), kMostBoxPositions / side_ / side_));
    const TaskCosts costs = correlation_.is_depthwise ? TaskCosts{2 * depth_ + 16, 0, 64 * depth_}
                                                      : TaskCosts{depth_ + 8, 8 * read, 6 * depth_};
    return cut_tasks(correlation_, reading_.whole(), most, panel_, costs);
  }

  void pack_panel(std::byte* to, std::int64_t group, std::int64_t column) const {
    const Offsets offsets = correlation_.weight_offsets(correlation_.taken);
    const Array& weight = *correlation_.weight;
    const std::int64_t size = itemsize(weight.dtype);
    const std::int64_t columns = std::min(panel_, correlation_.made - column);
    const std::int64_t width = round_up(columns, loops_.lanes);
    if (columns < width) std::memset(to, 0, offsets.size() * width * size);
    const Copy copy = weight.dtype == dtype_ ? loops_.copy : kernels().copy[weight.dtype];
    const std::byte* from = weight.data() + correlation_.weight_at(group, column) * size;
    for_each_stretch(offsets, [&](std::int64_t k, std::int64_t count) {
      copy(to + k * width * size, from + offsets[k] * size,
           {count, columns, width, 1, 1, correlation_.made_stride});
    });
  }

  /// A panel as the products read it.
  void pack(std::byte* to, std::int64_t group, std::int64_t column) const {
    if (!winograd_) return pack_panel(to, group, column);
    const std::int64_t width = std::min(panel_, padded_channels() - column);
    const std::int64_t taken = correlation_.taken;
    std::byte* plain = scratch(ScratchUse::Tiles, 9 * taken * width * size_);
    pack_panel(plain, group, column);
    const Offsets order = correlation_.depth_offsets(taken, 9, {0, 0, 3, 1});
    Offsets taps(order.size());
    for (std::int64_t k = 0; k < std::ssize(order); ++k) taps[order[k]] = k * width;
    for (std::int64_t channel = 0; channel < taken; ++channel) {
      winograd_->weights(to + channel * width * size_, taken * width, plain, &taps[9 * channel],
                         width);
    }
  }

  void pack_weights(std::byte* to) const {
    const std::int64_t panels = ceil_div(correlation_.made, panel_);
    parallel_for(correlation_.groups * panels, ceil_div(kCorrelationGrain / 8, depth_ * panel_),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t index = begin; index < end; ++index) {
                     const std::int64_t column = index % panels * panel_;
                     pack(to + panel_offset(index / panels, column), index / panels, column);
                   }
                 });
  }

  /// Null if they are not kept and each panel is read only once, and so best packed just then.
  Packed packed_weights() const {
    Packing packing{"conv",
                    {panel_, loops_.lanes, side_, correlation_.weight_offset, correlation_.groups,
                     correlation_.taken, correlation_.taken_stride, correlation_.made_stride},
                    static_cast<std::size_t>(panel_offset(correlation_.groups, 0))};
    for (const CorrelationAxis& axis : correlation_.axes) {
      if (axis.taps == 1) continue;
      packing.settings.push_back(axis.taps);
      packing.settings.push_back(axis.weight_stride);
    }
    const auto source = tasks_.boxes.size() == 1 ? find_packed : find_or_pack;
    return source(*correlation_.weight, packing, [&](std::byte* to) { pack_weights(to); });
  }

  const std::byte* panel_at(std::int64_t group, std::int64_t column) const {
    if (weights_) return weights_.get() + panel_offset(group, column);
    std::byte* own = scratch(ScratchUse::Weights, panel_offset(0, panel_));
    pack(own, group, column);
    return own;
  }

  /// Multiplies by blocks of the depth. Each fetches the weights that follow its own.
  void multiply(GatheredProduct product) const {
    const DType stored = correlation_.weight->dtype;
    const std::span depth = product.depth;
    const std::size_t block =
        ceil_div(std::ssize(depth), ceil_div(std::ssize(depth), kSummedDepth));
    const auto* weights = static_cast<const std::byte*>(product.b);
    for (std::size_t k = 0; k < depth.size(); k += block) {
      product.depth = depth.subspan(k, std::min(block, depth.size() - k));
      const std::int64_t count = std::ssize(product.depth) * product.width;
      product.b = weights;
      if (stored != dtype_) {
        std::byte* widened = scratch(ScratchUse::Tiles, count * size_);
        const Stream narrow{weights, Stream::kAdvancing};
        kernels().cast[stored][dtype_](widened, &narrow, count);
        product.b = widened;
      }
      weights += count * itemsize(stored);
      product.ahead = {weights, static_cast<std::size_t>(count * itemsize(stored))};
      product.accumulate = k > 0;
      (correlation_.is_depthwise ? loops_.multiply_lanewise : loops_.multiply)(product);
    }
  }

  /// Has `fill` make each panel's tile, and stores and finishes that.
  void make_panels(
      Box box, std::int64_t group, std::int64_t begin, std::int64_t end, const std::byte* tile,
      FunctionRef<void(const std::byte* weights, std::int64_t column, std::int64_t width)> fill)
      const {
    for (std::size_t i = 2; i < kCorrelationAxes; ++i) {
      box.first[i] *= side_;
      box.count[i] = std::min(box.count[i] * side_, correlation_.axes[i].count - box.first[i]);
    }
    const Array& result = *correlation_.result;
    const std::int64_t stride = result.strides[1];
    const std::int64_t first = group * correlation_.made;
    for (std::int64_t column = begin; column < end; column += panel_) {
      const std::int64_t columns = std::min(panel_, end - column);
      fill(panel_at(group, column), column, round_up(columns, loops_.lanes));
      correlation_.for_each_run(box, tile_extents_, [&](const Correlation::Run& run) {
        const std::int64_t start = run.offset + (first + column) * stride;
        loops_.copy(result.data() + start * size_, tile + run.position * tile_pitch_ * size_,
                    {run.count, columns, run.step, stride, tile_pitch_, 1});
        if (epilogue_ == nullptr || stride == 1) return;
        epilogue_->finish(result.offset + start, run.count, columns, stride);
      });
    }
    if (epilogue_ == nullptr || stride != 1) return;
    correlation_.for_each_run(box, tile_extents_, [&](const Correlation::Run& run) {
      epilogue_->finish(result.offset + run.offset + first + begin, end - begin, run.count,
                        run.step);
    });
  }

  void run_direct() const {
    const Offsets depth = correlation_.depth_offsets(correlation_.taken, 1, patch_.tap_steps());
    run_tasks(correlation_, tasks_, [&](const Box& box, auto group, auto begin, auto end) {
      std::byte* tile = scratch(ScratchUse::Layer, tile_bytes() + patch_.bytes());
      std::byte* patch = tile + tile_bytes();
      const std::span rows = std::span(patch_.positions()).first(box.size());
      const std::int64_t taken = correlation_.taken;
      if (!correlation_.is_depthwise) patch_.fill(patch, box, group * taken, taken);
      make_panels(box, group, begin, end, tile, [&](auto weights, auto column, auto width) {
        if (correlation_.is_depthwise)
          patch_.fill(patch, box, column, std::min(width, end - column));
        multiply({patch, rows, depth, weights, width, tile, tile_pitch_});
      });
    });
  }

  /// Each point of a square has a product of its own, whose rows are the box's squares.
  void run_winograd() const {
    const std::int64_t taken = correlation_.taken;
    const std::int64_t padded = round_up(taken, loops_.lanes);
    const std::int64_t points = reading_.taps();
    const std::int64_t input_point = spread_pitch(padded, dtype_);
    const std::int64_t input_pitch = spread_pitch(points * input_point, dtype_);
    const std::int64_t sum_pitch = spread_pitch(points * panel_, dtype_);
    const Box& largest = tasks_.boxes.largest();
    const Offsets inputs_at = lattice(std::array{largest.size()}, std::array{input_pitch});
    const Offsets depth = lattice(std::array{taken}, std::array{std::int64_t{1}});
    const std::int64_t line = tile_extents_[3] * tile_pitch_;
    const Offsets squares_at =
        lattice(std::array{largest.size() / largest.count[3], largest.count[3]},
                std::array{side_ * line, side_ * tile_pitch_});
    const std::int64_t input_bytes = round_up(largest.size() * input_pitch * size_, 64);
    const std::int64_t sum_bytes = largest.size() * sum_pitch * size_;
    run_tasks(correlation_, tasks_, [&](const Box& box, auto group, auto begin, auto end) {
      // The sums and the tile take the patch's place.
      std::byte* inputs = scratch(ScratchUse::Layer,
                                  input_bytes + std::max(patch_.bytes(), tile_bytes() + sum_bytes));
      std::byte* patch = inputs + input_bytes;
      std::byte* tile = patch;
      std::byte* sums = tile + tile_bytes();
      const std::span rows = std::span(inputs_at).first(box.size());
      patch_.fill(patch, box, group * taken, taken);
      for (std::size_t i = 0; i < rows.size(); ++i) {
        winograd_->inputs(inputs + rows[i] * size_, input_point,
                          patch + patch_.positions()[i] * size_, patch_.tap_steps()[2],
                          patch_.tap_steps()[3], padded);
      }
      make_panels(box, group, begin, end, tile, [&](auto weights, auto /*column*/, auto width) {
        for (std::int64_t point = 0; point < points; ++point) {
          multiply({inputs + point * input_point * size_, rows, depth,
                    weights + point * taken * width * size_, width, sums + point * width * size_,
                    sum_pitch});
        }
        for (std::int64_t i = 0; i < std::ssize(rows); ++i) {
          winograd_->outputs(tile + squares_at[i] * size_, line, tile_pitch_,
                             sums + i * sum_pitch * size_, width, width);
        }
      });
    });
  }

  const Correlation& correlation_;
  const Epilogue* epilogue_;
  DType dtype_;
  std::int64_t size_;
  const ConvolutionLoops& loops_;
  const WinogradLoops* winograd_;
  /// A row of the products is a square of results with this side.
  std::int64_t side_;
  Correlation reading_;
  std::int64_t depth_;
  std::int64_t panel_;
  CorrelationTasks tasks_;
  Patch patch_;
  PerAxis tile_extents_;
  std::int64_t tile_pitch_;
  Packed weights_;
};

}  // namespace

void correlate(const Correlation& correlation, const Epilogue* epilogue) {
  if (is_plain_product(correlation)) return multiply_planes(correlation, epilogue);
  Correlator(correlation, epilogue).run();
}

}  // namespace ndloom::cpu
