#pragma once

#include <complex>
#include <concepts>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>
#include <variant>
#include <vector>

#include "ndloom/tensor.h"

namespace ndloom::io {

class Value;
struct Item;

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

  const Variant& variant() const { return content_; }
  Variant& variant() { return content_; }
  /// Null unless the value is a T, which is one of the variant's types.
  template <class T>
  const T* get_if() const {
    return std::get_if<T>(&content_);
  }
  /// Throws unless the value is a T.
  template <class T>
  const T& as() const {
    if (const T* found = get_if<T>()) return *found;
    fail_as(Variant(std::in_place_type<T>));
  }
  bool is_none() const { return content_.index() == 0; }
  const Tensor& tensor() const { return as<SavedTensor>().tensor; }

  /// A dictionary's value for a string key. Throws if there is none.
  const Value& operator[](std::string_view key) const;
  /// A sequence's item, or a dictionary's value for an integer key. Throws if there is none.
  const Value& operator[](std::int64_t index) const;

  /// Python's name for the type, such as `list`.
  std::string_view type_name() const;

 private:
  static Variant from_scalar(const Scalar& number);
  [[noreturn]] void fail_as(Variant wanted) const;

  Variant content_;
};

struct Item {
  Value key;
  Value value;
};

/// A list and a dictionary: `dict({{"weight", w}, {"sizes", list({2, 3})}})`.
Value list(std::vector<Value> items);
Value dict(std::vector<Item> items);

/// Every tensor in a tree, under a unique name: its keys and indices joined by `/`. A tensor that
/// is the whole tree is named `0`, and a record's `elements`, `entries` and `state` add no step.
/// The result is a dictionary that suits any format but `.npy`.
Dict flatten(const Value& value);

}  // namespace ndloom::io
