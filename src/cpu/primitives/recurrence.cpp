// The steps of a recurrent layer, forward and backward. A sequence's results do not depend on which
// others share its products, so threads may split the batch as they like.

#include "kernel/primitives/recurrence.h"

#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "core/element.h"
#include "core/geometry.h"
#include "core/thread_pool.h"
#include "cpu/primitives/registration.h"
#include "cpu/primitives/sequence_loops.h"
#include "cpu/product.h"
#include "cpu/scratch.h"

namespace ndloom::cpu {
namespace {

using kernel::RecurrentLayer;

/// Multiply-adds that are worth handing to another thread.
constexpr std::int64_t kGrainWork = std::int64_t{1} << 18;
/// With fewer sequences than this, a thread would mostly wait for the weights.
constexpr std::int64_t kLeastBand = 4;
constexpr std::int64_t kMostBand = 96;
constexpr std::int64_t kPieceElements = std::int64_t{1} << 15;

Array transposed(Array matrix) {
  std::swap(matrix.shape[0], matrix.shape[1]);
  std::swap(matrix.strides[0], matrix.strides[1]);
  matrix.update_summary();
  return matrix;
}

/// A matrix by which every step multiplies.
template <class T>
class StepWeight {
 public:
  explicit StepWeight(const Array& matrix)
      : depth_(matrix.shape[0]), columns_(matrix.shape[1]), panels_(Panels::find_or_make(matrix)) {}

  /// Few rows go through the columns backward at odd steps, to start with those still in cache.
  void multiply(Rows<T> to, Rows<T> from, std::int64_t rows, std::int64_t step) const {
    const std::int64_t threads = ThreadPool::instance().size();
    const std::int64_t width = round_up(ceil_div(kPieceElements, depth_), kMatmulColumnUnit);
    const std::int64_t pieces = ceil_div(columns_, width);
    const std::int64_t grain =
        std::max(ceil_div(pieces, threads), ceil_div(kGrainWork, (rows + 3) * width * depth_));
    parallel_for(pieces, grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t i = begin; i < end; ++i) {
        const std::int64_t column = (step % 2 == 0 ? i : begin + end - 1 - i) * width;
        MatmulTile tile{.m = rows,
                        .n = std::min(width, columns_ - column),
                        .k = depth_,
                        .a = from.data,
                        .a_row = from.pitch,
                        .a_column = 1,
                        .c = to.data + column,
                        .c_row = to.pitch};
        panels_.supply(tile, column);
        kernels().matmul[dtype_of<T>()](tile);
      }
    });
  }

 private:
  std::int64_t depth_;
  std::int64_t columns_;
  Panels panels_;
};

/// The rows of a row-major array at one step, from the sequence `first`.
template <class T>
Rows<T> rows_at(const Array& array, std::int64_t first, std::int64_t step = 0) {
  const std::int64_t width = array.shape.back();
  const std::int64_t batch = array.shape[array.shape.size() - 2];
  return {reinterpret_cast<T*>(array.data()) + (step * batch + first) * width, width};
}

/// The sequences that one thread takes through all the steps.
struct Band {
  std::int64_t first;
  std::int64_t count;
  const std::int64_t* lengths;

  bool is_live(std::int64_t row, std::int64_t step) const { return step < lengths[row]; }
  /// Without the sequences at its ends that have no such step. It may be empty.
  Band live_at(std::int64_t step) const {
    Band live = *this;
    while (live.count > 0 && !live.is_live(live.count - 1, step)) --live.count;
    while (live.count > 0 && !live.is_live(0, step)) {
      live = {live.first + 1, live.count - 1, live.lengths + 1};
    }
    return live;
  }

  template <class T>
  void clear_ended(const Array& array, std::int64_t step) const {
    const Rows<T> rows = rows_at<T>(array, first, step);
    for (std::int64_t row = 0; row < count; ++row) {
      if (!is_live(row, step)) std::fill(rows[row], rows[row + 1], T{0});
    }
  }
};

/// A small batch is one band, whose products are then shared out instead.
void for_each_band(const RecurrentLayer& layer, const kernel::Operands& operands,
                   FunctionRef<void(const Band&)> run) {
  const Array& lengths = operands.input(2);
  const std::int64_t threads = ThreadPool::instance().size();
  const std::int64_t batch = lengths.size;
  const bool splits = batch >= threads * kLeastBand && 16 * layer.work(operands) > kGrainWork;
  const std::int64_t bands = round_up(ceil_div(batch, kMostBand), splits ? threads : 1);
  parallel_for(batch, ceil_div(batch, bands), [&](std::int64_t begin, std::int64_t end) {
    run({begin, end - begin, reinterpret_cast<const std::int64_t*>(lengths.data()) + begin});
  });
}

/// Two arrays of working memory, with a row for each sequence.
template <class T>
std::pair<Rows<T>, Rows<T>> working_rows(const Band& band, std::int64_t first_width,
                                         std::int64_t second_width) {
  // The extra line keeps rows in different sets of the cache.
  const std::int64_t split = round_up(first_width, 16);
  const std::int64_t pitch = split + round_up(second_width, 16) + 16;
  T* room = reinterpret_cast<T*>(scratch(ScratchUse::Layer, band.count * pitch * sizeof(T)));
  return {{room, pitch}, {room + split, pitch}};
}

template <class T>
void run_recurrence(const RecurrentLayer& layer, const kernel::Operands& operands) {
  const StepWeight<T> weight(transposed(operands.input(4)));
  std::optional<StepWeight<T>> projection;
  if (layer.projects) projection.emplace(transposed(operands.input(5)));
  const auto* bias = reinterpret_cast<const T*>(operands.input(3).data());
  const Array& last_state = operands.output(1);
  const bool traces = operands.outputs.size() > 2;
  const std::int64_t steps = operands.output().shape[0];
  const std::int64_t traced_gates = layer.trace_width() - layer.state_width();
  const auto step_cell = sequence_loops<T>().step_cell;

  for_each_band(layer, operands, [&](const Band& band) {
    const auto [gates, projected] = working_rows<T>(band, traced_gates, layer.width);
    std::copy_n(rows_at<T>(operands.input(1), band.first).data, band.count * layer.state_width(),
                rows_at<T>(last_state, band.first).data);
    for (std::int64_t done = 0; done < steps; ++done) {
      const std::int64_t step = layer.reversed ? steps - 1 - done : done;
      band.clear_ended<T>(operands.output(), step);
      if (traces) band.clear_ended<T>(operands.output(2), step);
      const Band live = band.live_at(step);
      if (live.count == 0) continue;
      const Rows<T> state = rows_at<T>(last_state, live.first);
      const Rows<T> terms = rows_at<T>(operands.input(0), live.first, step);
      weight.multiply(gates, state, live.count, step);
      for (std::int64_t row = 0; row < live.count; ++row) {
        if (!live.is_live(row, step)) continue;
        T* trace = traces ? rows_at<T>(operands.output(2), live.first, step)[row] : nullptr;
        if (traces) trace = std::copy(state[row], state[row + 1], trace);
        step_cell(layer, {terms[row], bias, gates[row], state[row]});
        if (traces) std::copy_n(gates[row], traced_gates, trace);
      }
      if (projection) {
        projection->multiply(projected, {gates.data + layer.gate_width(), gates.pitch}, live.count,
                             step);
      }
      const Rows<T> output = rows_at<T>(operands.output(), live.first, step);
      for (std::int64_t row = 0; row < live.count; ++row) {
        if (!live.is_live(row, step)) continue;
        if (projection) std::copy_n(projected[row], layer.width, state[row]);
        std::copy_n(state[row], layer.width, output[row]);
      }
    }
  });
}

template <class T>
void add_live_rows(const Band& band, std::int64_t step, Rows<T> to, Rows<T> a, Rows<T> b,
                   std::int64_t width) {
  const Loop add = kernels().loop(kernel::Op::Add, dtype_of<T>());
  for (std::int64_t row = 0; row < band.count; ++row) {
    const std::array streams{Stream{a[row], Stream::kAdvancing},
                             Stream{b[row], Stream::kAdvancing}};
    if (band.is_live(row, step)) add(to[row], streams.data(), width);
  }
}

template <class T>
void run_recurrence_gradient(const RecurrentLayer& layer, const kernel::Operands& operands) {
  const StepWeight<T> weight(operands.input(4));
  std::optional<StepWeight<T>> projection;
  if (layer.projects) projection.emplace(operands.input(5));
  const Array& of_first_state = operands.output(1);
  const Array& third = operands.output(operands.outputs.size() > 2 ? 2 : 0);
  const std::int64_t steps = operands.output().shape[0];
  const auto differentiate_cell = sequence_loops<T>().differentiate_cell;

  for_each_band(layer, operands, [&](const Band& band) {
    const auto [of_hidden, of_earlier] = working_rows<T>(band, layer.units, layer.width);
    std::copy_n(rows_at<T>(operands.input(1), band.first).data, band.count * layer.state_width(),
                rows_at<T>(of_first_state, band.first).data);
    for (std::int64_t done = 0; done < steps; ++done) {
      const std::int64_t step = layer.reversed ? done : steps - 1 - done;
      band.clear_ended<T>(operands.output(), step);
      if (operands.outputs.size() > 2) band.clear_ended<T>(third, step);
      const Band live = band.live_at(step);
      if (live.count == 0) continue;
      const auto own = [&](const Array& array) { return rows_at<T>(array, live.first, step); };
      const Rows<T> of_state = rows_at<T>(of_first_state, live.first);
      const Rows<T> of_terms = own(operands.output());
      const Rows<T> of_products = own(third);
      const Rows<T> trace = own(operands.input(3));
      add_live_rows(live, step, projection ? of_products : of_hidden, of_state,
                    own(operands.input(0)), layer.width);
      if (projection) projection->multiply(of_hidden, of_products, live.count, step);
      for (std::int64_t row = 0; row < live.count; ++row) {
        if (!live.is_live(row, step)) continue;
        differentiate_cell(
            layer, {trace[row], of_hidden[row], of_state[row], of_terms[row], of_products[row]});
      }
      weight.multiply(of_earlier, projection ? of_terms : of_products, live.count, step);
      add_live_rows(live, step, of_state, of_state, of_earlier, layer.width);
    }
  });
}

}  // namespace

void add_recurrence(kernel::Backend& backend) {
  backend.add_kernel<kernel::Recurrence>([](const auto& layer, const kernel::Operands& operands) {
    const bool is_double = operands.output().dtype == DType::Float64;
    (is_double ? run_recurrence<double> : run_recurrence<float>)(layer, operands);
  });
  backend.add_kernel<kernel::RecurrenceGradient>([](const auto& layer,
                                                    const kernel::Operands& operands) {
    const bool is_double = operands.output().dtype == DType::Float64;
    (is_double ? run_recurrence_gradient<double> : run_recurrence_gradient<float>)(layer, operands);
  });
}

}  // namespace ndloom::cpu
