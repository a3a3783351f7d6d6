#include <algorithm>
#include <cmath>
#include <complex>
#include <mutex>
#include <ostream>
#include <utility>
#include <vector>

#include "core/fail.h"
#include "core/geometry.h"
#include "ndloom/manipulation.h"
#include "tensor/node.h"

namespace ndloom {
namespace {

constexpr std::string_view kPrefix = "tensor(";

std::mutex print_options_mutex;
PrintOptions print_options;

using Words = std::vector<std::string>;

void pad_left(Words& words) {
  std::size_t width = 0;
  for (const std::string& word : words) width = std::max(width, word.size());
  for (std::string& word : words) word.insert(0, width - word.size(), ' ');
}

/// One notation for all values, with the decimals that the most demanding needs, up to `most`.
Words format_reals(const std::vector<double>& values, int most, std::optional<bool> exponents,
                   bool with_sign) {
  double largest = 0;
  double smallest = HUGE_VAL;
  for (const double value : values) {
    if (!std::isfinite(value) || value == 0) continue;
    largest = std::max(largest, std::abs(value));
    smallest = std::min(smallest, std::abs(value));
  }
  const bool scientific = exponents.value_or(largest >= 1e8 || smallest < 1e-3);
  const std::string pattern = text("{{:{}#.{{}}{}}}", with_sign ? "+" : "", scientific ? 'e' : 'f');
  std::size_t decimals = 0;
  for (const double value : values) {
    if (!std::isfinite(value)) continue;
    const std::string full = text(pattern, value, most);
    decimals = std::max(decimals, full.find_last_not_of('0', full.find('e') - 1) - full.find('.'));
  }
  Words words;
  for (const double value : values) {
    words.push_back(text(pattern, std::isnan(value) ? std::abs(value) : value, decimals));
  }
  return words;
}

template <class T>
Words format_exact(const Tensor& x) {
  Words words;
  for (const T value : x.to_vector<T>()) words.push_back(to_string(Scalar(value)));
  return words;
}

Words format_elements(const Tensor& x, const PrintOptions& options) {
  const DType dtype = x.dtype();
  if (dtype == DType::Bool) return format_exact<bool>(x);
  if (is_unsigned(dtype)) return format_exact<std::uint64_t>(x);
  if (is_integer(dtype)) return format_exact<std::int64_t>(x);
  const int most = options.precision.value_or(real_dtype(dtype) == DType::Float64 ? 8 : 4);
  if (is_float(dtype)) return format_reals(x.to_vector<double>(), most, options.scientific, false);
  std::vector<double> reals;
  std::vector<double> imaginaries;
  for (const std::complex<double> value : x.to_vector<std::complex<double>>()) {
    reals.push_back(value.real());
    imaginaries.push_back(value.imag());
  }
  Words words = format_reals(reals, most, options.scientific, false);
  const Words tails = format_reals(imaginaries, most, options.scientific, true);
  for (std::size_t i = 0; i < words.size(); ++i) words[i] += tails[i] + "j";
  return words;
}

Tensor ends_only(Tensor x, std::int64_t edge) {
  std::vector<Index> indices;
  for (std::int64_t axis = 0; axis < x.ndim(); ++axis) {
    indices.emplace_back(Slice{.stop = edge});
    if (x.shape(axis) - edge > edge) {
      const Tensor head = x.index(indices);
      indices.back() = Slice{.start = -edge};
      x = concat({head, x.index(indices)}, axis);
    }
    indices.back() = Slice{};
  }
  return x;
}

/// Lays out `words`, the elements of `shown`, in nested brackets.
class Layout {
 public:
  Layout(const Shape& whole, const Shape& shown, Words words, const PrintOptions& options)
      : whole_(whole), shown_(shown), options_(options), words_(std::move(words)) {
    pad_left(words_);
  }

  void append(std::string& out, std::size_t axis) {
    if (axis == shown_.size()) {
      out += words_[next_++];
      return;
    }
    out += '[';
    for (std::int64_t i = 0; i < shown_[axis]; ++i) {
      if (i > 0) separate(out, axis);
      if (i == options_.edge_items && shown_[axis] != whole_[axis]) separate(out += "...", axis);
      append(out, axis + 1);
    }
    out += ']';
  }

 private:
  void separate(std::string& out, std::size_t axis) const {
    const std::size_t inner_axes = shown_.size() - axis - 1;
    const std::size_t column = out.size() - (out.rfind('\n') + 1);
    out += ',';
    if (inner_axes == 0 &&
        std::cmp_less_equal(column + words_[next_].size() + 4, options_.line_width)) {
      out += ' ';
      return;
    }
    out.append(std::max<std::size_t>(inner_axes, 1), '\n').append(kPrefix.size() + axis + 1, ' ');
  }

  const Shape& whole_;
  const Shape& shown_;
  const PrintOptions& options_;
  Words words_;
  std::size_t next_ = 0;
};

}  // namespace

PrintOptions get_printoptions() {
  const std::scoped_lock lock(print_options_mutex);
  return print_options;
}

void set_printoptions(const PrintOptions& options) {
  constexpr int kMostDecimals = 100;
  if (const int precision = options.precision.value_or(0);
      precision < 0 || precision > kMostDecimals) {
    fail(ErrorKind::Value, "set_printoptions: a precision of {} is not from 0 to {}", precision,
         kMostDecimals);
  }
  if (options.threshold < 0 || options.edge_items < 1 || options.line_width < 1) {
    fail(ErrorKind::Value,
         "set_printoptions: the threshold ({}) cannot be negative, and the items at an edge ({}) "
         "and "
         "the width of a line ({}) must be positive",
         options.threshold, options.edge_items, options.line_width);
  }
  const std::scoped_lock lock(print_options_mutex);
  print_options = options;
}

std::string to_string(const Tensor& x) {
  if (!x.defined()) return "tensor(undefined)";
  std::string out(kPrefix);
  const PrintOptions options = get_printoptions();
  const Tensor shown =
      x.size() > options.threshold ? ends_only(x.detach(), options.edge_items) : x.detach();
  if (x.size() == 0) {
    out += "[]";
  } else if (x.device().is_meta()) {
    out += "...";
  } else {
    Layout(x.shape(), shown.shape(), format_elements(shown, options), options).append(out, 0);
  }
  if (x.size() != shown.size() || x.device().is_meta() || (x.size() == 0 && x.ndim() > 1)) {
    out += text(", shape={}", x.shape());
  }
  if (x.dtype() != default_dtype(x.size() == 0 ? DTypeKind::Float : kind_of(x.dtype()))) {
    out += text(", dtype={}", x.dtype());
  }
  if (!x.device().is_cpu()) out += text(", device='{}'", x.device());
  if (x.requires_grad()) out += ", requires_grad=True";
  return out + ")";
}

std::ostream& operator<<(std::ostream& stream, const Tensor& x) { return stream << to_string(x); }

}  // namespace ndloom
