#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <initializer_list>
#include <iterator>
#include <memory>
#include <new>
#include <type_traits>
#include <utility>

namespace ndloom {

namespace detail {
template <class List>
concept IntegerList =
    std::is_integral_v<typename List::value_type> && sizeof(typename List::value_type) > 1 &&
    requires(const List& list) { list.data() + list.size(); };
}  // namespace detail

/// A vector that holds up to N elements without allocating.
template <class T, std::size_t N>
class SmallVector {
 public:
  using value_type = T;
  using iterator = T*;
  using const_iterator = const T*;

  // Not defaulted, so that value-initialising a vector does not zero its inline bytes.
  SmallVector() noexcept {}  // NOLINT(modernize-use-equals-default)
  explicit SmallVector(std::size_t count, const T& value = T()) { resize(count, value); }
  SmallVector(std::initializer_list<T> values) : SmallVector(values.begin(), values.end()) {}
  template <std::input_iterator Iterator>
  SmallVector(Iterator first, Iterator last) {
    for (; first != last; ++first) emplace_back(*first);
  }
  /// A vector of integers can be made from a `std::vector`, array or span of any integers.
  template <class Integers>
    requires std::is_integral_v<T> && detail::IntegerList<Integers>
  SmallVector(const Integers& values) : SmallVector(values.data(), values.data() + values.size()) {}
  SmallVector(const SmallVector& other) { copy_from(other); }
  SmallVector(SmallVector&& other) noexcept { take_from(other); }
  ~SmallVector() { release(); }

  SmallVector& operator=(const SmallVector& other) {
    if (this != &other) {
      clear();
      copy_from(other);
    }
    return *this;
  }
  SmallVector& operator=(SmallVector&& other) noexcept {
    if (this != &other) {
      release();
      data_ = inline_data();
      capacity_ = N;
      take_from(other);
    }
    return *this;
  }

  std::size_t size() const { return size_; }
  bool empty() const { return size_ == 0; }
  T* data() { return data_; }
  const T* data() const { return data_; }
  T* begin() { return data_; }
  T* end() { return data_ + size_; }
  const T* begin() const { return data_; }
  const T* end() const { return data_ + size_; }
  T& operator[](std::size_t index) { return data_[index]; }
  const T& operator[](std::size_t index) const { return data_[index]; }
  T& front() { return data_[0]; }
  const T& front() const { return data_[0]; }
  T& back() { return data_[size_ - 1]; }
  const T& back() const { return data_[size_ - 1]; }

  /// The arguments must not refer to an element of this vector.
  template <class... Args>
  T& emplace_back(Args&&... args) {
    if (size_ == capacity_) grow(2 * std::size_t{capacity_});
    T* element = new (data_ + size_) T(std::forward<Args>(args)...);
    ++size_;
    return *element;
  }
  void push_back(T value) { emplace_back(std::move(value)); }
  void pop_back() { std::destroy_at(data_ + --size_); }
  void clear() {
    std::destroy_n(data_, size_);
    size_ = 0;
  }
  void reserve(std::size_t capacity) {
    if (capacity > capacity_) grow(capacity);
  }
  void resize(std::size_t count, const T& value = T()) {
    reserve(count);
    while (size_ > count) pop_back();
    for (; size_ < count; ++size_) new (data_ + size_) T(value);
  }
  void insert(const T* position, T value) {
    const std::ptrdiff_t index = position - data_;
    emplace_back(std::move(value));
    std::rotate(data_ + index, end() - 1, end());
  }
  void erase(const T* position) {
    T* hole = data_ + (position - data_);
    std::move(hole + 1, end(), hole);
    pop_back();
  }

  friend bool operator==(const SmallVector& a, const SmallVector& b) {
    if (a.size_ != b.size_) return false;
    // A loop beats a call to memcmp at these lengths.
    for (std::uint32_t i = 0; i < a.size_; ++i) {
      if (!(a.data_[i] == b.data_[i])) return false;
    }
    return true;
  }

 private:
  T* inline_data() { return reinterpret_cast<T*>(inline_); }
  bool is_inline() const { return data_ == reinterpret_cast<const T*>(inline_); }

  void release() {
    clear();
    if (!is_inline()) std::allocator<T>().deallocate(data_, capacity_);
  }
  void grow(std::size_t capacity) {
    T* larger = std::allocator<T>().allocate(capacity);
    const std::uint32_t count = size_;
    std::uninitialized_move_n(data_, count, larger);
    release();
    data_ = larger;
    size_ = count;
    capacity_ = static_cast<std::uint32_t>(capacity);
  }
  /// A copy of fixed size compiles to a few moves; one of variable size is a call.
  bool copy_inline_bytes(const SmallVector& other) {
    if constexpr (std::is_trivially_copyable_v<T> && sizeof(inline_) <= 64) {
      if (is_inline() && other.is_inline()) {
        std::memcpy(inline_, other.inline_, sizeof(inline_));
        return true;
      }
    }
    return false;
  }
  void copy_from(const SmallVector& other) {
    if (!copy_inline_bytes(other)) {
      reserve(other.size_);
      std::uninitialized_copy_n(other.data_, other.size_, data_);
    }
    size_ = other.size_;
  }
  void take_from(SmallVector& other) noexcept {
    size_ = other.size_;
    if (other.is_inline()) {
      if (!copy_inline_bytes(other)) std::uninitialized_move_n(other.data_, size_, data_);
      other.clear();
      return;
    }
    data_ = std::exchange(other.data_, other.inline_data());
    capacity_ = std::exchange(other.capacity_, N);
    other.size_ = 0;
  }

  T* data_ = inline_data();
  std::uint32_t size_ = 0;
  std::uint32_t capacity_ = N;
  alignas(T) std::byte inline_[N * sizeof(T)];  // NOLINT(bugprone-sizeof-expression)
};

}  // namespace ndloom
