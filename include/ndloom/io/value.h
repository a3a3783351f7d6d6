#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom::io {

class Value;
struct Item;
class ValueIterator;

/// An integer that does not fit in int64, as little-endian two's complement.
struct BigInteger {
  std::string bytes;
};

/// Python's `bytes`, or its `bytearray`.
struct Bytes {
  std::string data;
  bool is_bytearray = false;
};

/// A `torch.device` that is a value in its own right, such as `cuda:1`.
struct DeviceName {
  std::string name;
};

/// A tensor, and what a file says about it. A tensor that occurs twice in a PyTorch file has one
/// `impl()`, and tensors that shared a storage there share one here.
struct SavedTensor {
  enum class Kind : std::uint8_t { Tensor, Parameter, NumpyArray, NumpyScalar };

  Tensor tensor;
  /// The NumPy kinds are for values nested in a checkpoint: `.npy` and `.npz` files hold tensors.
  Kind kind = Kind::Tensor;
  /// The device that it was saved from, in PyTorch's spelling: `cpu`, `cuda:0`. When saving, empty
  /// stands for the tensor's own device.
  std::string location = {};
};

/// Values in order. `Size` is `torch.Size`.
struct Sequence {
  enum class Kind : std::uint8_t { List, Tuple, Set, FrozenSet, Size };

  std::vector<Value> items;
  Kind kind = Kind::List;
};

/// Items in the order of insertion. `OrderedDict` and `Counter` are Python's.
///
/// A `Record` describes a Python object that ndloom does not build. It has these items, in order:
///
/// | Key         | Value                                                                         |
/// |-------------|-------------------------------------------------------------------------------|
/// | `class`     | The full name of its class or function, such as `argparse.Namespace`          |
/// | `module`    | The part of that name which is a module                                       |
/// | `form`      | `instance` of the class, the result of a `call`, the `name` itself, or a      |
/// |             | `reference` to an earlier record. The last two have nothing in what follows   |
/// | `id`        | An integer that only the references to this record share                      |
/// | `arguments` | A tuple, which the class or function would be given                           |
/// | `elements`  | A list, of what would be appended to the object                               |
/// | `entries`   | A dictionary, of what would be stored in it by key                            |
/// | `state`     | `None`, or any value; usually a dictionary of the object's attributes         |
struct Dict {
  enum class Kind : std::uint8_t { Plain, OrderedDict, Counter, Record };

  std::vector<Item> items;
  Kind kind = Kind::Plain;
  /// An `OrderedDict`'s attributes, such as a state dictionary's `_metadata`. Keys are strings.
  std::vector<Item> attributes;
};

namespace detail {
template <class T>
concept Mapping = requires { typename T::mapped_type; };
template <class T, class Variant>
inline constexpr bool kIsAlternative = false;
template <class T, class... Types>
inline constexpr bool kIsAlternative<T, std::variant<Types...>> = (std::same_as<T, Types> || ...);
}  // namespace detail

/// What a file holds: a tensor, a plain value, or a tree of them. The default is Python's `None`.
/// Strings are UTF-8.
class Value {
 public:
  using Variant =
      std::variant<std::monostate, bool, std::int64_t, BigInteger, double, std::complex<double>,
                   std::string, Bytes, DType, DeviceName, SavedTensor, Sequence, Dict>;

  Value();
  Value(Variant content);
  template <std::integral T>
  Value(T number) : Value(from_scalar(number)) {}
  template <std::floating_point T>
  Value(T number) : Value(from_scalar(number)) {}
  Value(std::complex<double> number);
  Value(BigInteger number);
  Value(const char* text);
  Value(std::string text);
  Value(Bytes bytes);
  Value(DType dtype);
  Value(DeviceName device);
  Value(Tensor tensor);
  Value(SavedTensor tensor);
  Value(Sequence sequence);
  Value(Dict dict);
  /// A `std::map` or the like becomes a dictionary, in its own order, and a vector a list.
  template <detail::Mapping Map>
  Value(const Map& map);
  template <class T>
  Value(const std::vector<T>& values);

  const Variant& variant() const { return content_; }
  Variant& variant() { return content_; }
  /// Null unless the value is a T, which is one of the variant's types.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&content_);
  }
  /// Throws unless the value is a T, which is one of the variant's types.
  template <class T>
    requires detail::kIsAlternative<T, Variant>
  const T& as() const {
    if (const T* found = get_if<T>()) return *found;
    fail_as(Variant(std::in_place_type<T>));
  }
  /// Any other integer type takes an integer that it can hold; `float` takes an integer or a float.
  /// T may also be `Tensor`, a vector, or a map such as `std::map<std::string, Tensor>`.
  template <class T>
    requires(!detail::kIsAlternative<T, Variant>)
  T as() const {
    return converted<T>();
  }
  bool is_none() const { return content_.index() == 0; }
  const Tensor& tensor() const { return as<SavedTensor>().tensor; }

  /// A dictionary's value for a string key. Throws if there is none.
  const Value& operator[](std::string_view key) const;
  /// A sequence's item, or a dictionary's value for an integer key. Throws if there is none.
  const Value& operator[](std::int64_t index) const;

  /// Whether a dictionary has the key.
  bool contains(std::string_view key) const;
  bool contains(std::int64_t key) const;

  /// A sequence's or a dictionary's number of items, and those as `Member`s. Other values throw.
  std::size_t size() const;
  ValueIterator begin() const;
  ValueIterator end() const;

  /// Python's name for the type, such as `list`.
  std::string_view type_name() const;

 private:
  static Variant from_scalar(const Scalar& number);
  template <class T>
  T converted() const;
  Scalar number(bool is_integer) const;
  [[noreturn]] void fail_as(Variant wanted) const;

  Variant content_;
};

struct Item {
  Value key;
  Value value;
};

/// What a range-for over a value yields. It splits as `[key, value]`, where a sequence's keys are
/// its indices, and otherwise stands for the value.
struct Member {
  Value key;
  const Value& value;

  operator const Value&() const { return value; }
  const Tensor& tensor() const { return value.tensor(); }
  template <class T>
  decltype(auto) as() const {
    return value.as<T>();
  }
  const Value& operator[](std::string_view inner) const { return value[inner]; }
  const Value& operator[](std::int64_t inner) const { return value[inner]; }
};

class ValueIterator {
 public:
  ValueIterator(const Value& container, std::size_t place)
      : container_(&container), place_(place) {}
  /// Valid until this moves on; its `value` is the container's own.
  const Member& operator*() const;
  ValueIterator& operator++() { return ++place_, *this; }
  bool operator==(const ValueIterator& other) const { return place_ == other.place_; }

 private:
  const Value* container_;
  std::size_t place_;
  mutable std::optional<Member> current_;
};

template <detail::Mapping Map>
Value::Value(const Map& map) : Value(Dict()) {
  for (const auto& [key, value] : map) std::get<Dict>(content_).items.push_back({key, value});
}

template <class T>
Value::Value(const std::vector<T>& values)
    : Value(Sequence{std::vector<Value>(values.begin(), values.end())}) {}

template <class T>
T Value::converted() const {
  if constexpr (std::is_arithmetic_v<T>) {
    return number(std::integral<T>).template to<T>();
  } else if constexpr (std::same_as<T, Tensor>) {
    return tensor();
  } else if constexpr (std::same_as<T, Value>) {
    return *this;
  } else if constexpr (detail::Mapping<T>) {
    T map;
    for (const auto& [key, value] : as<Dict>().items) {
      map.insert_or_assign(key.template as<typename T::key_type>(),
                           value.template as<typename T::mapped_type>());
    }
    return map;
  } else {
    T values;
    for (const Value& item : as<Sequence>().items)
      values.push_back(item.as<typename T::value_type>());
    return values;
  }
}

/// A list and a dictionary: `dict({{"weight", w}, {"sizes", list({2, 3})}})`.
Value list(std::vector<Value> items);
Value dict(std::vector<Item> items);

/// Every tensor in a tree, under a unique name: its keys and indices joined by `/`. A tensor that
/// is the whole tree is named `0`, and a record's `elements`, `entries` and `state` add no step.
/// The result is a dictionary that suits any format but `.npy`.
Dict flatten(const Value& value);

}  // namespace ndloom::io
