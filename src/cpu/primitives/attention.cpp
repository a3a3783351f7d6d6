// Attention and its gradient, one tile of scores at a time. Tiles are cut by the shapes alone.

#include <algorithm>
#include <array>
#include <cstring>

#include "core/thread_pool.h"
#include "cpu/primitives/attention_tiles.h"
#include "cpu/primitives/registration.h"

namespace ndloom::cpu {
namespace attention {
namespace {

/// Multiply-adds that are worth handing to another thread.
constexpr std::int64_t kGrainWork = std::int64_t{1} << 18;
constexpr std::int64_t kTasksPerThread = 4;
/// The gradient's order of summation follows its tasks, so their number ignores the thread count.
constexpr std::int64_t kGradientTasks = 32;

std::int64_t tasks_in_grain(const Call& call, std::int64_t queries) {
  // Few queries leave the kernel waiting for memory, so they count as more.
  const std::int64_t for_each_key = (queries + 8) * (call.width + call.value_width + 32);
  return ceil_div(ceil_div(kGrainWork, for_each_key), call.keys);
}

template <class T>
class Forward : Tiler<T> {
 public:
  Forward(const Call& call, const Matrices& result, const Matrices* statistics)
      : Tiler<T>(call, 2, 2), result_(result), statistics_(statistics) {}

  void run(std::int64_t matrix, Range chunk) {
    begin(matrix, chunk);
    const Matrix key = call_.at(call_.key, matrix);
    const Matrix value = call_.at(call_.value, matrix);
    const bool reused = chunk.count > strip_;
    const Range seen = call_.visible({0, call_.keys}, chunk);
    for (std::int64_t first = 0; first < seen.end(); first += kKeyBlock) {
      const Range block = seen.part(first, kKeyBlock);
      const Rows<T> keys = rows_of(key.from(first), block.count, call_.width, keys_, reused);
      const Rows<T> values =
          rows_of(value.from(first), block.count, call_.value_width, values_, reused);
      for (std::int64_t start = chunk.first; start < chunk.end(); start += strip_) {
        const Range strip = chunk.part(start, strip_);
        const Range part = call_.visible(block, strip);
        if (part.count > 0) attend(matrix, chunk, strip, part, keys, values);
      }
    }
    for (std::int64_t start = chunk.first; start < chunk.end(); start += strip_) {
      finish(matrix, chunk, chunk.part(start, strip_));
    }
  }

 private:
  using Base = Tiler<T>;
  using Base::call_, Base::loops_, Base::strip_, Base::spare_, Base::rows_of, Base::tile_in;

  void begin(std::int64_t matrix, Range chunk) {
    const Matrix query = call_.at(call_.query, matrix);
    for (std::int64_t start = chunk.first; start < chunk.end(); start += strip_) {
      const Range strip = chunk.part(start, strip_);
      const QueryTile<T> asking = tile_in(queries_, chunk, strip, call_.width);
      Base::place(asking, rows_of(query.from(start), strip.count, call_.width, spare_), strip.count,
                  call_.width);
      this->scale_all(asking.data, asking.size());
      const QueryTile<T> sums = tile_in(sums_, chunk, strip, call_.value_width);
      std::fill_n(sums.data, sums.size(), T{0});
    }
    std::fill_n(largest_.data(), this->padded(chunk.count), -INFINITY);
    std::fill_n(total_.data(), this->padded(chunk.count), T{0});
  }

  void attend(std::int64_t matrix, Range chunk, Range strip, Range block, Rows<T> keys,
              Rows<T> values) {
    const auto scores =
        this->score(matrix, tile_in(queries_, chunk, strip, call_.width), strip, keys, block);
    if (!scores) return;
    const std::int64_t place = strip.first - chunk.first;
    loops_.soften(*scores, &largest_[place], &total_[place], decay_.data());
    if (const T* kept = this->draw_factors(matrix, strip, block)) {
      const std::array streams{Stream{scores->data, Stream::kAdvancing},
                               Stream{kept, Stream::kAdvancing}};
      kernels().loop(kernel::Op::Multiply, Base::kDType)(scores->data, streams.data(),
                                                         scores->size());
    }
    const QueryTile<T> sums = tile_in(sums_, chunk, strip, call_.value_width);
    if (block.first > 0) loops_.scale(sums, decay_.data());
    this->add_weighted(sums, *scores, values, block.count);
  }

  void finish(std::int64_t matrix, Range chunk, Range strip) {
    const std::int64_t place = strip.first - chunk.first;
    const std::int64_t width = call_.value_width;
    T* reciprocal = &total_[place];
    for (std::int64_t i = 0; i < strip.count; ++i) {
      reciprocal[i] = reciprocal[i] == 0 ? 0 : 1 / reciprocal[i];
    }
    const QueryTile<T> sums = tile_in(sums_, chunk, strip, width);
    loops_.scale(sums, reciprocal);
    const Matrix result = call_.at(result_, matrix).from(strip.first);
    const bool rounds = result.dtype != Base::kDType;
    const Rows<T> rows =
        Base::extract(rounds ? Rows<T>{spare_, width} : result.rows<T>(), sums, strip.count, width);
    for (std::int64_t i = 0; i < strip.count; ++i) {
      // Even if a value that it does not see is NaN.
      if (reciprocal[i] == 0) std::fill_n(rows[i], width, T{0});
      const Stream row{rows[i], Stream::kAdvancing};
      if (rounds) kernels().cast[Base::kDType][result.dtype](result.from(i).data, &row, width);
    }
    if (statistics_ == nullptr) return;
    const Rows<T> pairs = call_.at(*statistics_, matrix).from(strip.first).template rows<T>();
    for (std::int64_t i = 0; i < strip.count; ++i) {
      pairs[i][0] = largest_[place + i];
      pairs[i][1] = reciprocal[i];
    }
  }

  const Matrices& result_;
  const Matrices* statistics_;
  T* queries_ = this->take_side();
  T* sums_ = this->take_side();
  T* keys_ = this->take_block();
  T* values_ = this->take_block();
  std::array<T, kQueryChunk> largest_;
  std::array<T, kQueryChunk> total_;
  std::array<T, kQueryChunk> decay_;
};

template <class T>
void run_forward(const kernel::Attention& rule, const kernel::Operands& operands) {
  const Call call(rule, operands, operands.inputs.size() > 3, operands.output());
  const Matrices result = call.matrices(operands.output());
  const Matrices statistics = call.matrices(*operands.outputs.back());
  const std::int64_t matrices = product(call.batch);
  // A strip's result does not depend on its chunk.
  const std::int64_t threads = ThreadPool::instance().size();
  const std::int64_t wanted = threads == 1 ? 1 : ceil_div(threads * kTasksPerThread, matrices);
  const std::int64_t unit = std::max<std::int64_t>(sequence_loops<T>().attention.panel, 8);
  const std::int64_t length = std::min(kQueryChunk, round_up(ceil_div(call.queries, wanted), unit));
  const std::int64_t chunks = ceil_div(call.queries, length);
  const auto run_tasks = [&](std::int64_t begin, std::int64_t end) {
    Forward<T> forward(call, result, operands.outputs.size() > 1 ? &statistics : nullptr);
    for (std::int64_t task = begin; task < end; ++task) {
      // Causality gives the last queries the most work, so they go first.
      const std::int64_t first = (chunks - 1 - task % chunks) * length;
      forward.run(task / chunks, Range{0, call.queries}.part(first, length));
    }
  };
  parallel_for(matrices * chunks, tasks_in_grain(call, std::min(length, call.queries)), run_tasks);
}

struct GradientCall : Call {
  GradientCall(const AttentionRule& rule, const kernel::Operands& operands)
      : Call(rule, operands, operands.inputs.size() > 6, *operands.inputs.back()),
        result(matrices(operands.input(operands.inputs.size() - 3))),
        statistics(matrices(operands.input(operands.inputs.size() - 2))),
        of_result(matrices(*operands.inputs.back())),
        of_query(matrices(operands.output(0))),
        of_key(matrices(operands.output(1), false)),
        of_value(matrices(operands.output(2), false)) {
    if (operands.outputs.size() > 3) of_mask = matrices(operands.output(3));
  }

  /// Whether the matrices along an axis of the batch add to one gradient.
  bool sums_along(std::size_t axis) const {
    return of_query.batch_strides[axis] == 0 || of_key.batch_strides[axis] == 0 ||
           of_value.batch_strides[axis] == 0 || (of_mask && of_mask->batch_strides[axis] == 0);
  }

  Matrices result;
  Matrices statistics;
  Matrices of_result;
  Matrices of_query;
  Matrices of_key;
  Matrices of_value;
  std::optional<Matrices> of_mask;
};

/// Works the weights out again from the statistics, and adds to the gradients.
template <class T>
class Backward : Tiler<T> {
 public:
  explicit Backward(const GradientCall& call) : Tiler<T>(call, 5, 4), call_(call) {}

  void run(std::int64_t matrix, Range chunk, Range keys) {
    const Range seen = call_.visible(keys, chunk);
    if (seen.count <= 0) return;
    begin(matrix, chunk);
    for (std::int64_t first = seen.first; first < seen.end(); first += kKeyBlock) {
      run_block(matrix, chunk, seen.part(first, kKeyBlock));
    }
    const Matrix of_query = call_.at(call_.of_query, matrix);
    for (std::int64_t start = chunk.first; start < chunk.end(); start += strip_) {
      const Range strip = chunk.part(start, strip_);
      const QueryTile<T> sums = tile_in(sums_, chunk, strip, call_.width);
      this->scale_all(sums.data, sums.size());
      add_tile(of_query.from(start), sums, strip.count, call_.width);
    }
  }

 private:
  using Base = Tiler<T>;
  using Base::loops_, Base::strip_, Base::spare_, Base::rows_of, Base::tile_in, Base::padded;

  void begin(std::int64_t matrix, Range chunk) {
    const auto own = [&](const Matrices& x) { return call_.at(x, matrix).from(chunk.first); };
    const std::int64_t width = call_.value_width;
    scaled_ = this->copy_of(own(call_.query), chunk.count, call_.width, scaled_room_);
    this->scale_all(scaled_.data, chunk.count * scaled_.pitch);
    of_result_ = rows_of(own(call_.of_result), chunk.count, width, of_result_room_, true);
    const Matrix result = own(call_.result);
    const Rows<T> pairs = own(call_.statistics).template rows<T>();
    for (std::int64_t start = chunk.first; start < chunk.end(); start += strip_) {
      const Range strip = chunk.part(start, strip_);
      const std::int64_t place = start - chunk.first;
      Base::place(tile_in(queries_, chunk, strip, call_.width), {scaled_[place], scaled_.pitch},
                  strip.count, call_.width);
      Base::place(tile_in(slopes_of_sums_, chunk, strip, width),
                  {of_result_[place], of_result_.pitch}, strip.count, width);
      const QueryTile<T> sums = tile_in(sums_, chunk, strip, call_.width);
      std::fill_n(sums.data, sums.size(), T{0});
      const Rows<T> results = rows_of(result.from(place), strip.count, width, spare_);
      for (std::int64_t i = 0; i < strip.count; ++i) {
        loops_.dots(&expected_[place + i], results[i], {of_result_[place + i], 0}, 1,
                    padded(width));
        largest_[place + i] = pairs[place + i][0];
        reciprocal_[place + i] = pairs[place + i][1];
      }
    }
  }

  void run_block(std::int64_t matrix, Range chunk, Range whole) {
    const auto own = [&](const Matrices& x) { return call_.at(x, matrix).from(whole.first); };
    const bool reused = chunk.count > strip_;
    const Rows<T> keys = rows_of(own(call_.key), whole.count, call_.width, keys_, reused);
    const Rows<T> values =
        rows_of(own(call_.value), whole.count, call_.value_width, values_, reused);
    const Matrix of_key = own(call_.of_key);
    const Matrix of_value = own(call_.of_value);
    const Rows<T> of_keys = rows_of(of_key, whole.count, call_.width, of_keys_, reused);
    const Rows<T> of_values = rows_of(of_value, whole.count, call_.value_width, of_values_, reused);
    for (std::int64_t start = chunk.first; start < chunk.end(); start += strip_) {
      const Range strip = chunk.part(start, strip_);
      const Range block = call_.visible(whole, strip);
      if (block.count <= 0) continue;
      const auto weights =
          this->score(matrix, tile_in(queries_, chunk, strip, call_.width), strip, keys, block);
      if (!weights) continue;
      const std::int64_t place = start - chunk.first;
      const QueryTile<T> slopes =
          this->correlate(this->slopes_, tile_in(slopes_of_sums_, chunk, strip, call_.value_width),
                          values, block.count);
      loops_.differentiate(*weights, slopes.data, this->draw_factors(matrix, strip, block),
                           &largest_[place], &reciprocal_[place], &expected_[place]);
      const auto add_over_queries = [&](Rows<T> to, const QueryTile<T>& tile, Rows<T> rows,
                                        std::int64_t width) {
        loops_.multiply({block.count,
                         padded(width),
                         strip.count,
                         tile.data,
                         tile.item_stride(),
                         tile.query_stride(),
                         {rows[place], rows.pitch},
                         to,
                         true});
      };
      add_over_queries(of_values, *weights, of_result_, call_.value_width);
      add_over_queries(of_keys, slopes, scaled_, call_.width);
      this->add_weighted(tile_in(sums_, chunk, strip, call_.width), slopes, keys, block.count);
      if (call_.of_mask) {
        add_tile(call_.at(*call_.of_mask, matrix).from(start, block.first), slopes, strip.count,
                 block.count);
      }
    }
    const auto write_back = [&](const Matrix& to, Rows<T> from, std::int64_t width) {
      if (from.data == to.rows<T>().data) return;
      kernels().copy[to.dtype](to.data, from.data,
                               {whole.count, width, to.row_stride, 1, from.pitch, 1});
    };
    write_back(of_key, of_keys, call_.width);
    write_back(of_value, of_values, call_.value_width);
  }

  /// Adds each query's items to its row, which all may share.
  void add_tile(const Matrix& to, const QueryTile<T>& tile, std::int64_t queries,
                std::int64_t items) const {
    const Rows<T> parts = Base::extract({spare_, items}, tile, queries, items);
    const Loop add = kernels().loop(kernel::Op::Add, Base::kDType);
    for (std::int64_t i = 0; i < queries; ++i) {
      T* row = to.rows<T>()[i];
      const std::array streams{Stream{row, Stream::kAdvancing},
                               Stream{parts[i], Stream::kAdvancing}};
      add(row, streams.data(), items);
    }
  }

  const GradientCall& call_;
  /// Tiles: the scaled queries, the result's gradient and the queries'.
  T* queries_ = this->take_side();
  T* slopes_of_sums_ = this->take_side();
  T* sums_ = this->take_side();
  /// The first two again, as rows.
  T* scaled_room_ = this->take_side();
  T* of_result_room_ = this->take_side();
  Rows<T> scaled_{};
  Rows<T> of_result_{};
  T* keys_ = this->take_block();
  T* values_ = this->take_block();
  T* of_keys_ = this->take_block();
  T* of_values_ = this->take_block();
  std::array<T, kQueryChunk> largest_{};
  std::array<T, kQueryChunk> reciprocal_{};
  std::array<T, kQueryChunk> expected_{};
};

void clear(const Array& array) {
  const std::int64_t bytes = array.size * itemsize(array.dtype);
  parallel_for(bytes, kGrainWork, [&](std::int64_t begin, std::int64_t end) {
    std::memset(array.data() + begin, 0, end - begin);
  });
}

/// One of `parts` nearly equal runs of whole units.
Range share_of(std::int64_t length, std::int64_t unit, std::int64_t part, std::int64_t parts) {
  const std::int64_t units = ceil_div(length, unit);
  const std::int64_t first = units * part / parts * unit;
  return Range{0, length}.part(first, units * (part + 1) / parts * unit - first);
}

/// Matrices that add to one gradient take turns within a task. If that leaves few tasks, queries
/// and keys are cut into parts, and each round pairs them anew, so that no two tasks write one row.
template <class T>
void run_backward(const kernel::AttentionGradient& rule, const kernel::Operands& operands) {
  const GradientCall call(rule, operands);
  for (const Array* output : operands.outputs) clear(*output);
  Shape apart = call.batch;
  Shape summed = call.batch;
  for (std::size_t axis = 0; axis < apart.size(); ++axis) {
    (call.sums_along(axis) ? apart : summed)[axis] = 1;
  }
  const Strides numbering = row_major_strides(call.batch);
  const std::int64_t groups = product(apart);
  const std::int64_t turns = product(summed);
  const std::int64_t parts =
      std::max<std::int64_t>(std::min({kGradientTasks / groups, call.queries / (kQueryChunk / 2),
                                       call.keys / kQueryChunk}),
                             1);
  const std::int64_t unit = std::max<std::int64_t>(sequence_loops<T>().attention.panel, 8);
  for (std::int64_t round = 0; round < parts; ++round) {
    const auto run_tasks = [&](std::int64_t begin, std::int64_t end) {
      Backward<T> backward(call);
      for (std::int64_t task = begin; task < end; ++task) {
        const Range queries = share_of(call.queries, unit, task % parts, parts);
        const Range keys = share_of(call.keys, kKeyBlock, (task + round) % parts, parts);
        for (std::int64_t turn = 0; turn < turns; ++turn) {
          const std::int64_t matrix =
              offset_at(task / parts, apart, numbering) + offset_at(turn, summed, numbering);
          for (std::int64_t first = queries.first; first < queries.end(); first += kQueryChunk) {
            backward.run(matrix, queries.part(first, kQueryChunk), keys);
          }
        }
      }
    };
    parallel_for(groups * parts, ceil_div(tasks_in_grain(call, call.queries), 3 * turns),
                 run_tasks);
  }
}

}  // namespace
}  // namespace attention

void add_attention(kernel::Backend& backend) {
  using attention::run_backward, attention::run_forward;
  backend.add_kernel<kernel::Attention>([](const auto& rule, const kernel::Operands& operands) {
    const bool is_double = operands.output().dtype == DType::Float64;
    (is_double ? run_forward<double> : run_forward<float>)(rule, operands);
  });
  backend.add_kernel<kernel::AttentionGradient>(
      [](const auto& rule, const kernel::Operands& operands) {
        const bool is_double = operands.output().dtype == DType::Float64;
        (is_double ? run_backward<double> : run_backward<float>)(rule, operands);
      });
}

}  // namespace ndloom::cpu
