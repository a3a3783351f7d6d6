#pragma once

#include <array>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <iosfwd>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "ndloom/device.h"
#include "ndloom/dtype.h"
#include "ndloom/error.h"
#include "ndloom/index.h"
#include "ndloom/scalar.h"
#include "ndloom/shape.h"
#include "ndloom/span.h"

namespace ndloom {

struct TensorImpl;
class Operand;
class Tensor;
struct Key;

namespace detail {

class Choice;
class Rows;

/// Says that `x` is about to die, so that a pending value need not be stored for its sake. If it
/// is read after all, it is computed then.
void expire(const Tensor& x);
/// Starts to compute a temporary `x`, on the guess that the values behind it are temporaries too.
void compute_expiring(const Tensor& x);

/// The parameter's type of a function that is not generic, or else void.
template <class Result, class Argument>
Argument argument_of(Result (*)(Argument));
template <class Result, class Class, class Argument>
Argument argument_of(Result (Class::*)(Argument));
template <class Result, class Class, class Argument>
Argument argument_of(Result (Class::*)(Argument) const);
template <class Function>
auto argument_of(const Function&) -> decltype(argument_of(&Function::operator()));
void argument_of(...);

}  // namespace detail

/// A handle to a strided array. Copies of a handle, and views, share their elements.
///
/// Constness belongs to the handle, as with a pointer. Threads may read one tensor at once; the
/// caller orders writes against other uses.
class Tensor {
 public:
  /// An undefined tensor: it can be assigned to and tested with `defined()`, and nothing else.
  Tensor() = default;
  Tensor(const Tensor& other) noexcept;
  Tensor(Tensor&& other) noexcept : impl_(std::exchange(other.impl_, nullptr)) {}
  ~Tensor() {
    if (impl_ != nullptr) release();
  }

  /// Assigning to a variable rebinds the handle.
  Tensor& operator=(Tensor other) & noexcept {
    std::swap(impl_, other.impl_);
    return *this;
  }
  /// Assigning to a temporary writes its elements, so `x[0] = y`, `x(1, 2) = 5` and
  /// `x[x < 0] = 0` change `x`.
  void operator=(const Tensor& value) &&;  // NOLINT(misc-unconventional-assign-operator)
  void operator=(const Scalar& value) &&;  // NOLINT(misc-unconventional-assign-operator)

  bool defined() const { return impl_ != nullptr; }
  const Shape& shape() const;
  /// The length of one axis, which may be counted from the end.
  std::int64_t shape(std::int64_t axis) const;
  const Strides& strides() const;
  std::int64_t ndim() const;
  /// The number of elements.
  std::int64_t size() const;
  /// The number of elements times the size of one.
  std::int64_t nbytes() const { return size() * itemsize(dtype()); }
  /// Where the first element lies in the storage, counted in elements, as `as_strided` takes it.
  std::int64_t storage_offset() const;
  DType dtype() const;
  Device device() const;
  /// Whether the elements lie in row-major order with no gaps.
  bool is_contiguous() const;

  /// A view chosen by NumPy's basic indexing: `x[1]`, `x(Slice{1, 3}, ellipsis, newaxis)`.
  Tensor index(std::span<const Index> indices) const;
  Tensor operator[](const Index& entry) const { return index({&entry, 1}); }
  /// A copy of what a mask, or a tensor of integers, chooses. A write to it in the same statement
  /// goes to this tensor.
  Tensor operator[](const detail::Choice& chooser) const;
  template <class... Entries>
  Tensor operator()(const Entries&... entries) const {
    return index(std::array<Index, sizeof...(Entries)>{Index(entries)...});
  }

  /// Views of the slices along the first axis: `for (const Tensor& row : x)`.
  detail::Rows begin() const;
  detail::Rows end() const;

  /// Overwrites the elements with `value`, broadcast to this shape and converted to this dtype.
  void assign(const Operand& value) const;
  template <class = void>
  void assign(const Operand& value) && {
    assign_chosen(value);
  }

  /// The only element. Waits for it.
  Scalar item() const;
  template <class T>
  T item() const {
    return item().to<T>();
  }
  template <class T = Scalar, class = void>
  T item() && {
    detail::compute_expiring(*this);
    if constexpr (std::is_same_v<T, Scalar>) {
      return item();
    } else {
      return item().to<T>();
    }
  }
  /// One element, by an index for each axis. Throws unless T is the dtype's own type and the
  /// indices are in range. For many elements, take a `span`.
  template <class T, std::integral... Indices>
  T at(Indices... indices) const {
    T value;
    read_element(
        std::array<std::int64_t, sizeof...(Indices)>{static_cast<std::int64_t>(indices)...},
        dtype_of<T>(), &value);
    return value;
  }
  /// The elements of a row-major tensor on the CPU, whose dtype must be T's. Ask for `const T` to
  /// read only.
  template <class T>
  Span<T> span() const {
    return {share_elements(dtype_of<std::remove_const_t<T>>(), !std::is_const_v<T>), shape(),
            size()};
  }
  /// `function` of each element, called in row-major order on this thread. Its parameter must be of
  /// the dtype's own type, which a generic lambda needs to be told: `x.map<float>(...)`. The result
  /// has the dtype that it returns. It does not fuse, and throws where a gradient would be lost.
  template <class T = void, class Function>
  Tensor map(Function function) const {
    using Argument =
        std::conditional_t<std::is_void_v<T>,
                           std::remove_cvref_t<decltype(detail::argument_of(function))>, T>;
    static_assert(!std::is_void_v<Argument>,
                  "name the elements' type, as in x.map<float>(function)");
    using Result = std::remove_cvref_t<std::invoke_result_t<Function&, const Argument&>>;
    const auto [source, result] = prepare_map(dtype_of<Argument>(), dtype_of<Result>());
    {
      const Span<Result> results = result.template span<Result>();
      Result* next = results.data();
      for (const Argument& value : source.template span<const Argument>())
        *next++ = function(value);
    }
    return result.to(device());
  }
  /// Copies the elements, converted to `dtype`, to host memory in row-major order.
  void copy_to(void* destination, DType dtype) const;
  template <class T>
  std::vector<T> to_vector() const {
    // std::vector<bool> has no array of bools to copy into.
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    std::vector<Stored> values(static_cast<std::size_t>(size()));
    copy_to(values.data(), dtype_of<T>());
    if constexpr (std::is_same_v<T, bool>) {
      return {values.begin(), values.end()};
    } else {
      return values;
    }
  }
  template <class T, class = void>
  std::vector<T> to_vector() && {
    detail::compute_expiring(*this);
    return to_vector<T>();
  }
  /// The address of the first element, valid while the returned pointer or a copy of it lives.
  ///
  /// For that time the memory counts as shared: operations that touch it finish before they
  /// return, so it may be read and written between calls.
  std::shared_ptr<void> share() const;
  /// False for memory that was lent read-only.
  bool is_writable() const;
  /// Waits until the elements are computed.
  void wait() const;

  /// See `manipulation.h` for these and other views and conversions.
  Tensor reshape(const Shape& shape) const;
  Tensor astype(DType dtype) const;
  /// This tensor if it is on `device` already, else a copy there.
  Tensor to(Device device) const;
  /// A view with the axes in reverse order.
  Tensor T() const;  // NOLINT(readability-identifier-naming)
  /// A view with the last two axes swapped.
  Tensor mT() const;  // NOLINT(readability-identifier-naming)
  /// The elements in one axis: a view if possible.
  Tensor ravel() const;

  /// Each of these is the function of the same name, with this tensor first.
  Tensor copy() const;
  Tensor contiguous() const;
  Tensor squeeze(const Axes& axes = {}) const;
  Tensor flatten(std::int64_t first = 0, std::int64_t last = -1) const;
  Tensor sum(const Axes& axes = {}, bool keepdims = false, std::optional<DType> dtype = {}) const;
  Tensor prod(const Axes& axes = {}, bool keepdims = false, std::optional<DType> dtype = {}) const;
  Tensor var(const Axes& axes = {}, bool keepdims = false, double correction = 0) const;
  Tensor std(const Axes& axes = {}, bool keepdims = false, double correction = 0) const;
  Tensor norm(const Axes& axes = {}, bool keepdims = false, double ord = 2) const;
  Tensor mean(const Axes& axes = {}, bool keepdims = false) const;
  Tensor max(const Axes& axes = {}, bool keepdims = false) const;
  Tensor min(const Axes& axes = {}, bool keepdims = false) const;
  Tensor argmax(const Axes& axes = {}, bool keepdims = false) const;
  Tensor argmin(const Axes& axes = {}, bool keepdims = false) const;
  Tensor all(const Axes& axes = {}, bool keepdims = false) const;
  Tensor any(const Axes& axes = {}, bool keepdims = false) const;
  Tensor abs() const;
  Tensor conj() const;
  Tensor square() const;
  Tensor sqrt() const;
  Tensor exp() const;
  Tensor log() const;
  Tensor sin() const;
  Tensor cos() const;
  Tensor tanh() const;

  /// Whether operations on this tensor are recorded for `backward`.
  bool requires_grad() const;
  /// Makes this tensor a leaf that collects gradients, or a constant again.
  Tensor set_requires_grad(bool required = true) const;
  /// False for the result of a recorded operation.
  bool is_leaf() const;
  /// The gradient that a leaf has collected; undefined before the first `backward`.
  Tensor grad() const;
  /// Replaces a leaf's gradient. An undefined tensor clears it.
  void set_grad(const Tensor& gradient) const;
  /// Adds the gradient of this one-element tensor to each leaf it was computed from.
  void backward() const;
  /// The same for any shape, given the gradient with respect to this tensor.
  void backward(const Tensor& gradient) const;
  /// A view of the same elements that gradients do not flow through.
  Tensor detach() const;

  /// For the library's own use. The constructor takes over one reference.
  explicit Tensor(TensorImpl* impl) noexcept : impl_(impl) {}
  TensorImpl& impl() const {
    if (impl_ == nullptr) fail_undefined();
    return *impl_;
  }

 private:
  void release() noexcept;
  [[noreturn]] static void fail_undefined();
  void assign_chosen(const Operand& value) const;
  void read_element(std::span<const std::int64_t> position, DType wanted, void* destination) const;
  std::shared_ptr<void> share_elements(DType wanted, bool writes) const;
  std::pair<Tensor, Tensor> prepare_map(DType argument, DType result) const;

  TensorImpl* impl_ = nullptr;
};

/// An argument that is a tensor or a plain number. It refers to the tensor, so do not store one.
class Operand {
 public:
  Operand() = default;
  Operand(const Tensor& tensor) : tensor_(&tensor) {}
  template <class T>
    requires std::is_convertible_v<T, Scalar>
  Operand(const T& number) : scalar_(number) {}

  bool is_tensor() const { return tensor_ != nullptr; }
  const Tensor& tensor() const { return *tensor_; }
  const Scalar& scalar() const { return scalar_; }

 private:
  const Tensor* tensor_ = nullptr;
  Scalar scalar_;
};

namespace detail {

/// A subscript's argument, and so alive to the end of its statement. For that long, the copy that
/// the subscript made knows where it came from.
class Choice {
 public:
  Choice() = default;
  Choice(const Tensor& chooser) : chooser_(&chooser) {}
  Choice(const Choice&) = delete;
  Choice& operator=(const Choice&) = delete;
  ~Choice();

  /// Without `keys`, the chooser is the only one.
  Tensor choose(const Tensor& source, const std::vector<Key>* keys) const;
  /// Writes `value` to where the temporary `chosen` came from. False if it is no subscript's copy.
  static bool write_back(const Tensor& chosen, const Operand& value);

 private:
  const Tensor* chooser_ = nullptr;
  mutable const Tensor* source_ = nullptr;
  mutable const std::vector<Key>* keys_ = nullptr;
  mutable Tensor chosen_;
};

/// An iterator along a tensor's first axis.
class Rows {
 public:
  using value_type = Tensor;
  using difference_type = std::ptrdiff_t;

  Rows() = default;
  Rows(const Tensor& whole, std::int64_t row) : whole_(&whole), row_(row) {}
  Tensor operator*() const { return (*whole_)[row_]; }
  Rows& operator++() { return ++row_, *this; }
  Rows operator++(int) { return {*whole_, row_++}; }
  bool operator==(const Rows& other) const { return row_ == other.row_; }

 private:
  const Tensor* whole_ = nullptr;
  std::int64_t row_ = 0;
};

}  // namespace detail

inline Tensor Tensor::operator[](const detail::Choice& chooser) const {
  return chooser.choose(*this, nullptr);
}
inline detail::Rows Tensor::begin() const { return {*this, 0}; }
inline detail::Rows Tensor::end() const { return {*this, shape(0)}; }

/// How tensors are written as text.
struct PrintOptions {
  /// The most decimals. By default 4, or 8 for float64 and complex128.
  std::optional<int> precision = std::nullopt;
  /// A tensor with more elements shows only `edge_items` at both ends of each long axis.
  std::int64_t threshold = 1000;
  std::int64_t edge_items = 3;
  std::int64_t line_width = 80;
  /// Whether to use exponents. By default the values' range decides.
  std::optional<bool> scientific = std::nullopt;
};
/// They hold for all threads.
PrintOptions get_printoptions();
void set_printoptions(const PrintOptions& options);

/// The tensor as text, such as `tensor([1. , 2.5])`. Long axes are elided.
std::string to_string(const Tensor& x);
std::ostream& operator<<(std::ostream& stream, const Tensor& x);
/// These are templates so that a program's own operators come first.
template <std::same_as<Tensor> T>
std::ostream& operator<<(std::ostream& stream, T&& x) {
  if (x.defined()) detail::compute_expiring(x);
  return stream << x;
}
template <class Traits, class T>
  requires std::same_as<T, Dims> || std::same_as<T, DType> || std::same_as<T, Device> ||
           std::same_as<T, Scalar>
std::basic_ostream<char, Traits>& operator<<(std::basic_ostream<char, Traits>& stream,
                                             const T& value) {
  return stream << to_string(value);
}

}  // namespace ndloom
