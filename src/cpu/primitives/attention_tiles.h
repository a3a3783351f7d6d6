#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <utility>

#include "core/element.h"
#include "core/geometry.h"
#include "cpu/primitives/sequence_loops.h"
#include "cpu/scratch.h"
#include "kernel/primitives/attention.h"

// What attention's two passes share: a strip of queries meets a block of keys in a tile of scores.
namespace ndloom::cpu::attention {

inline constexpr std::int64_t kKeyBlock = 96;
/// The most queries that share each block of keys while it is in cache.
inline constexpr std::int64_t kQueryChunk = 256;
/// No more queries than this take a line of a tile each.
inline constexpr std::int64_t kFewQueries = 6;

struct Range {
  std::int64_t first;
  std::int64_t count;

  std::int64_t end() const { return first + count; }
  /// Its part from `start`, no longer than `most`.
  Range part(std::int64_t start, std::int64_t most) const {
    return {start, std::min(most, end() - start)};
  }
};

inline std::int64_t offset_at(std::int64_t index, const Shape& shape, const Strides& strides) {
  std::int64_t offset = 0;
  for (std::size_t axis = shape.size(); axis-- > 0 && index > 0; index /= shape[axis]) {
    offset += index % shape[axis] * strides[axis];
  }
  return offset;
}

struct Matrix {
  std::byte* data;
  DType dtype;
  std::int64_t row_stride;
  std::int64_t column_stride;

  Matrix from(std::int64_t row, std::int64_t column = 0) const {
    return {data + (row * row_stride + column * column_stride) * itemsize(dtype), dtype, row_stride,
            column_stride};
  }
  /// It must hold `T`, in adjacent columns.
  template <class T>
  Rows<T> rows() const {
    return {reinterpret_cast<T*>(data), row_stride};
  }
};

/// An operand, with a matrix for each place of the batch.
struct Matrices {
  Matrix first;
  Strides batch_strides;
};

/// The sizes of a call, and its inputs.
struct Call : kernel::AttentionRule {
  /// `result` has the shape of attention's.
  Call(const AttentionRule& rule, const kernel::Operands& operands, bool has_mask,
       const Array& result)
      : AttentionRule(rule),
        batch(result.shape.begin(), result.shape.end() - 2),
        queries(result.shape[batch.size()]),
        keys(length_of(operands.input(1), 2)),
        width(length_of(operands.input(1), 1)),
        value_width(result.shape.back()),
        masked(has_mask),
        heads_are_queries(queries == 1 && !causal_offset && !batch.empty() &&
                          length_of(operands.input(1), 3) == 1 &&
                          length_of(operands.input(2), 3) == 1) {
    if (heads_are_queries) {
      queries = batch.back();
      batch.pop_back();
    }
    query = matrices(operands.input(0));
    key = matrices(operands.input(1), false);
    value = matrices(operands.input(2), false);
    if (masked) mask = matrices(operands.input(3));
  }

  static std::int64_t length_of(const Array& array, std::size_t from_end) {
    return from_end > array.shape.size() ? 1 : array.shape[array.shape.size() - from_end];
  }

  /// `of_queries` says whether its rows are queries or keys.
  Matrices matrices(const Array& array, bool of_queries = true) const {
    const auto stride = [&](std::size_t from_end) {
      return length_of(array, from_end) == 1 ? 0 : array.strides[array.shape.size() - from_end];
    };
    Matrices found{
        {array.data(), array.dtype, stride(heads_are_queries && of_queries ? 3 : 2), stride(1)}};
    for (std::size_t left = batch.size(); left > 0; --left) {
      found.batch_strides.push_back(stride(left + (heads_are_queries ? 3 : 2)));
    }
    return found;
  }

  Matrix at(const Matrices& matrices, std::int64_t index) const {
    Matrix matrix = matrices.first;
    matrix.data += offset_at(index, batch, matrices.batch_strides) * itemsize(matrix.dtype);
    return matrix;
  }

  /// The part of `block` that causality lets any of `asking` see. Its count may be negative.
  Range visible(Range block, Range asking) const {
    return causal_offset ? block.part(block.first, asking.end() + *causal_offset - block.first)
                         : block;
  }

  Shape batch;
  std::int64_t queries;
  std::int64_t keys;
  std::int64_t width;
  std::int64_t value_width;
  bool masked;
  /// Heads of one query each, which share their keys, count as the queries of one head.
  bool heads_are_queries;
  Matrices query;
  Matrices key;
  Matrices value;
  Matrices mask;
};

/// One thread's tiles. `T` is the type to compute in.
template <class T>
class Tiler {
 protected:
  using Tile = QueryTile<T>;

  /// Keeps room for `sides` arrays with a row for each query of a chunk, and `blocks` arrays with
  /// one for each key of a block, which `take_side` and `take_block` hand out.
  Tiler(const Call& call, std::int64_t sides, std::int64_t blocks)
      : call_(call),
        loops_(sequence_loops<T>().attention),
        by_lines_(call.queries <= kFewQueries),
        strip_(by_lines_ ? kFewQueries : loops_.panel),
        pitch_(padded(std::max(call.width, call.value_width))),
        side_size_(std::min(kQueryChunk, by_lines_ ? call.queries : padded(call.queries)) * pitch_),
        block_size_(std::min(kKeyBlock, call.keys) * pitch_) {
    const std::int64_t spare_size = strip_ * std::max(kKeyBlock, pitch_);
    const std::int64_t tile_size = strip_ * kKeyBlock;
    const std::int64_t size =
        spare_size + 3 * tile_size + sides * side_size_ + blocks * block_size_;
    free_ = reinterpret_cast<T*>(scratch(ScratchUse::Layer, size * sizeof(T)));
    spare_ = take(spare_size);
    scores_ = take(tile_size);
    slopes_ = take(tile_size);
    factors_ = take(tile_size);
  }

  T* take_side() { return take(side_size_); }
  T* take_block() { return take(block_size_); }

  std::int64_t padded(std::int64_t count) const {
    return (count + loops_.lanes - 1) & -loops_.lanes;
  }

  /// A tile of `items` numbers for each of the queries.
  Tile tile_at(T* data, std::int64_t queries, std::int64_t items) const {
    return by_lines_ ? Tile{data, queries, padded(items), true}
                     : Tile{data, items, padded(queries), false};
  }
  /// The tile of one strip, among those of a chunk.
  Tile tile_in(T* side, Range chunk, Range strip, std::int64_t items) const {
    return tile_at(side + (strip.first - chunk.first) * pitch_, strip.count, items);
  }

  /// Converts a rectangle from any dtype and strides.
  static void load(Rows<T> to, const Matrix& from, std::int64_t rows, std::int64_t columns) {
    const Copy copy = kernels().copy[from.dtype];
    if (from.dtype == kDType) {
      copy(to.data, from.data, {rows, columns, to.pitch, 1, from.row_stride, from.column_stride});
      return;
    }
    if (from.column_stride == 1 && from.row_stride == columns && to.pitch == columns) {
      columns *= std::exchange(rows, 1);
    }
    const Loop cast = kernels().cast[from.dtype][kDType];
    constexpr std::int64_t kGathered = 128;
    std::array<double, kGathered> gathered;
    const std::int64_t most = from.column_stride == 1 ? columns : kGathered;
    for (std::int64_t row = 0; row < rows; ++row) {
      for (std::int64_t column = 0; column < columns; column += most) {
        const std::int64_t count = std::min(most, columns - column);
        Stream stream{from.from(row, column).data, Stream::kAdvancing};
        if (from.column_stride != 1) {
          copy(gathered.data(), stream.data, {1, count, 0, 1, 0, from.column_stride});
          stream.data = gathered.data();
        }
        cast(to[row] + column, &stream, count);
      }
    }
  }

  /// A copy in `room`, with rows padded by zeros to whole vectors.
  Rows<T> copy_of(const Matrix& from, std::int64_t rows, std::int64_t columns, T* room) const {
    const Rows<T> to{room, padded(columns)};
    if (to.pitch != columns) std::fill_n(room, rows * to.pitch, T{0});
    load(to, from, rows, columns);
    return to;
  }

  /// `copy_of`, unless the matrix will do as it is. Distant rows that are `reused` would contend
  /// for a few sets of the cache.
  Rows<T> rows_of(const Matrix& from, std::int64_t rows, std::int64_t columns, T* room,
                  bool reused = false) const {
    const bool suits = from.dtype == kDType && from.column_stride == 1 &&
                       padded(columns) == columns && !(reused && from.row_stride != columns);
    return suits ? from.rows<T>() : copy_of(from, rows, columns, room);
  }

  /// Fills a tile from a row for each query.
  static void place(const Tile& tile, Rows<T> from, std::int64_t queries, std::int64_t items) {
    if (tile.size() != queries * items) std::fill_n(tile.data, tile.size(), T{0});
    kernels().copy[kDType](tile.data, from.data,
                           tile.by_lines
                               ? CopyShape{queries, items, tile.length, 1, from.pitch, 1}
                               : CopyShape{items, queries, tile.length, 1, 1, from.pitch});
  }

  static Rows<T> extract(Rows<T> to, const Tile& tile, std::int64_t queries, std::int64_t items) {
    kernels().copy[kDType](to.data, tile.data,
                           {queries, items, to.pitch, 1, tile.query_stride(), tile.item_stride()});
    return to;
  }

  void scale_all(T* data, std::int64_t size) const {
    const auto scale = static_cast<T>(call_.scale);
    loops_.scale({data, 1, size, true}, &scale);
  }

  /// The products of each query's items in `own` with `count` rows.
  Tile correlate(T* room, const Tile& own, Rows<T> rows, std::int64_t count) const {
    if (!by_lines_) {
      const Rows<T> to{room, own.length};
      loops_.multiply(
          {count, own.length, own.lines, rows.data, rows.pitch, 1, own.rows(), to, false});
      return {room, count, own.length, false};
    }
    const Tile to = tile_at(room, own.lines, count);
    for (std::int64_t line = 0; line < own.lines; ++line) {
      std::fill(to.rows()[line] + count, to.rows()[line + 1], T{0});
      loops_.dots(to.rows()[line], own.rows()[line], rows, count, own.length);
    }
    return to;
  }

  /// Adds to each query's items in `sums` those of `count` rows, under its weights.
  void add_weighted(const Tile& sums, const Tile& weights, Rows<T> rows, std::int64_t count) const {
    if (by_lines_) {
      loops_.multiply({sums.lines, sums.length, count, weights.data, weights.length, 1, rows,
                       sums.rows(), true});
    } else {
      loops_.multiply({sums.lines, sums.length, count, rows.data, 1, rows.pitch, weights.rows(),
                       sums.rows(), true});
    }
  }

  /// The masked scores of the scaled queries `asking`, or nothing if the mask closes them all.
  std::optional<Tile> score(std::int64_t matrix, const Tile& asking, Range strip, Rows<T> keys,
                            Range block) const {
    constexpr T kHidden = -INFINITY;
    const bool is_bool = call_.masked && call_.mask.first.dtype == DType::Bool;
    const T closed = is_bool ? 0 : kHidden;
    bool has_effect = false;
    if (call_.masked) {
      const Matrix mask = call_.at(call_.mask, matrix).from(strip.first, block.first);
      const std::int64_t rows = mask.row_stride == 0 ? 1 : strip.count;
      const std::int64_t size = rows * block.count;
      load({spare_, block.count}, mask, rows, block.count);
      has_effect = loops_.count_equal(spare_, size, is_bool ? 1 : 0) != size;
      if (has_effect) {
        if (loops_.count_equal(spare_, size, closed) == size) return std::nullopt;
        place(tile_at(factors_, strip.count, block.count), {spare_, rows == 1 ? 0 : block.count},
              strip.count, block.count);
      }
    }
    const Tile scores = correlate(scores_, asking, keys, block.count);
    if (has_effect) loops_.apply_mask(scores, factors_, closed);
    const Rows<T> lines = scores.rows();
    for (std::int64_t line = 0; by_lines_ && line < strip.count; ++line) {
      const std::int64_t seen = call_.visible(block, {strip.first + line, 1}).count;
      std::fill(lines[line] + std::max<std::int64_t>(seen, 0), lines[line + 1], kHidden);
    }
    if (!by_lines_ && call_.causal_offset) {
      // How many queries come too early for the block's first key.
      const std::int64_t early = block.first - *call_.causal_offset - strip.first;
      for (std::int64_t line = std::max<std::int64_t>(1 - early, 0); line < block.count; ++line) {
        std::fill_n(lines[line], early + line, kHidden);
      }
    }
    return scores;
  }

  /// Dropout's factors for a tile of scores, or null if there is no dropout.
  const T* draw_factors(std::int64_t matrix, Range strip, Range block) const {
    if (call_.dropout == 0) return nullptr;
    constexpr std::int64_t kPerCounter = Call::kDrawsPerCounter;
    constexpr std::int64_t kCounters = round_up(kKeyBlock / kPerCounter, kGroup);
    // A draw is the top 24 bits of a word, as a fraction.
    const auto least =
        static_cast<std::int32_t>(std::ceil(static_cast<float>(call_.dropout) * 0x1p24));
    const auto factor = static_cast<T>(call_.kept_factor());
    std::array<std::uint32_t, kCounters * kPerCounter> words;
    for (std::int64_t query = 0; query < strip.count; ++query) {
      const std::int64_t row = matrix * call_.queries + strip.first + query;
      const std::int64_t draw = row * Call::draws_in_row(call_.keys) + block.first;
      kernels().philox(words.data(), call_.seed, call_.counter + draw / kPerCounter, kCounters);
      T* to = spare_ + query * kKeyBlock;
      for (std::int64_t i = 0; i < kKeyBlock; ++i) {
        to[i] = static_cast<std::int32_t>(words[i] >> 8) >= least ? factor : 0;
      }
    }
    place(tile_at(factors_, strip.count, block.count), {spare_, kKeyBlock}, strip.count,
          block.count);
    return factors_;
  }

  static constexpr DType kDType = dtype_of<T>();
  const Call& call_;
  const AttentionLoops<T>& loops_;
  bool by_lines_;
  /// The most queries in a tile.
  std::int64_t strip_;
  /// Enough for a padded row of any operand.
  std::int64_t pitch_;
  /// Holds a strip's rows of any operand, or of a tile.
  T* spare_;
  T* slopes_;

 private:
  T* take(std::int64_t count) { return std::exchange(free_, free_ + count); }

  std::int64_t side_size_;
  std::int64_t block_size_;
  T* free_;
  T* scores_;
  T* factors_;
};

}  // namespace ndloom::cpu::attention
