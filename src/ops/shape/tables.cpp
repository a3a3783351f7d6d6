// Tables made from the elements of vectors: their powers, and the ways to choose among them.

#include <algorithm>

#include "core/fail.h"
#include "ndloom/creation.h"
#include "ndloom/indexing.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/statistics.h"

namespace ndloom {
namespace {

void require_vector(const Tensor& x, std::string_view operation) {
  if (x.ndim() != 1) fail(ErrorKind::Shape, "{}: shape {} is no vector", operation, x.shape());
}

/// The ways to choose `count` of `length` things; nothing if no tensor could hold them.
std::optional<std::int64_t> binomial(std::int64_t length, std::int64_t count) {
  if (count > length) return 0;
  std::int64_t ways = 1;
  for (std::int64_t i = 0; i < std::min(count, length - count); ++i) {
    if (__builtin_mul_overflow(ways, length - i, &ways)) return std::nullopt;
    ways /= i + 1;
  }
  return ways;
}

/// Fills the rows of `table` with positions below `length` that rise by at least `gap`.
void list_choices(const Tensor& table, std::int64_t length, std::int64_t gap) {
  const std::int64_t count = table.shape(1);
  const std::shared_ptr<void> memory = table.share();
  auto* row = static_cast<std::int64_t*>(memory.get());
  for (std::int64_t i = 0; i < count; ++i) row[i] = i * gap;
  for (std::int64_t left = table.shape(0) - 1; left > 0; --left) {
    row = std::copy_n(row, count, row + count) - count;
    std::int64_t place = count - 1;
    while (row[place] == length - 1 - (count - 1 - place) * gap) --place;
    ++row[place];
    while (++place < count) row[place] = row[place - 1] + gap;
  }
}

}  // namespace

Tensor vander(const Tensor& x, std::optional<std::int64_t> count, bool increasing) {
  if (x.ndim() == 0) fail(ErrorKind::Shape, "vander: the tensor must have an axis");
  const std::int64_t columns = count.value_or(x.shape(-1));
  if (columns < 0) fail(ErrorKind::Value, "vander: there cannot be {} powers", columns);
  const Tensor is_first = arange(0, columns, 1, {}, x.device()) == 0;
  const Tensor powers = cumulative_prod(where(is_first, true, expand_dims(x, -1)), -1);
  return increasing ? powers : copy(flip(powers, -1));
}

Tensor cartesian_prod(const std::vector<Tensor>& vectors) {
  if (vectors.empty()) fail(ErrorKind::Value, "cartesian_prod: there must be at least one vector");
  std::vector<Tensor> lines;
  for (const Tensor& x : vectors) {
    require_vector(x, "cartesian_prod");
    Shape shape(vectors.size(), 1);
    shape[lines.size()] = x.size();
    lines.push_back(reshape(x, shape));
  }
  const std::vector<Tensor> grids = broadcast_arrays(lines);
  return reshape(stack(grids, -1), {grids[0].size(), std::ssize(grids)});
}

Tensor combinations(const Tensor& x, std::int64_t count, bool with_replacement) {
  require_vector(x, "combinations");
  std::optional<std::int64_t> ways;
  if (count >= 0 && count >> 60 == 0)
    ways = binomial(x.size() + (with_replacement && count > 0 ? count - 1 : 0), count);
  if (!ways) {
    fail(ErrorKind::Value, "combinations: the ways to choose {} of {} elements cannot be listed",
         count, x.size());
  }
  const Tensor table = empty({*ways, count}, DType::Int64);
  if (table.size() > 0) list_choices(table, x.size(), with_replacement ? 0 : 1);
  return take(x, table, 0);
}

}  // namespace ndloom
