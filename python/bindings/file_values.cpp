#include "file_values.h"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "arguments.h"
#include "core/fail.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;
using io::Dict;
using io::SavedTensor;
using io::Sequence;

/// In the order of `SavedTensor::Kind`.
constexpr std::array<std::string_view, 4> kTensorKinds{"tensor", "parameter", "numpy_array",
                                                       "numpy_scalar"};

nb::object checked(PyObject* result) {
  if (result == nullptr) throw nb::python_error();
  return nb::steal(result);
}

nb::handle as_handle(PyTypeObject& type) { return reinterpret_cast<PyObject*>(&type); }

/// In the order of `Sequence::Kind`, but for the last, which is a leaf.
std::array<nb::handle, 4> sequence_types() {
  return {as_handle(PyList_Type), as_handle(PyTuple_Type), as_handle(PySet_Type),
          as_handle(PyFrozenSet_Type)};
}

/// In the order of `Dict::Kind`.
std::array<nb::object, 3> dict_types() {
  const nb::module_ collections = nb::module_::import_("collections");
  return {nb::borrow(as_handle(PyDict_Type)), collections.attr("OrderedDict"),
          collections.attr("Counter")};
}

class ObjectMaker {
 public:
  explicit ObjectMaker(nb::handle revive) : revive_(revive) {}

  nb::object make(const io::Value& value) {
    return std::visit([this](const auto& content) { return convert(content); }, value.variant());
  }

 private:
  static nb::object convert(std::monostate /*none*/) { return nb::none(); }
  static nb::object convert(bool truth) { return nb::cast(truth); }
  static nb::object convert(std::int64_t number) { return nb::cast(number); }
  static nb::object convert(double number) { return nb::cast(number); }
  static nb::object convert(std::complex<double> number) { return nb::cast(number); }
  static nb::object convert(const std::string& text) { return from_utf8(text); }

  static nb::object convert(const io::BigInteger& number) {
    const nb::bytes bytes(number.bytes.data(), number.bytes.size());
    return as_handle(PyLong_Type).attr("from_bytes")(bytes, "little", "signed"_a = true);
  }

  static nb::object convert(const io::Bytes& bytes) {
    if (bytes.is_bytearray) return nb::bytearray(bytes.data.data(), bytes.data.size());
    return nb::bytes(bytes.data.data(), bytes.data.size());
  }

  nb::object convert(DType dtype) { return revive_("dtype", checked(from_dtype(dtype)), ""); }
  nb::object convert(const io::DeviceName& device) {
    return revive_("device", from_utf8(device.name), "");
  }

  nb::object convert(const SavedTensor& saved) {
    nb::object& made = tensors_[&saved.tensor.impl()];
    if (!made.is_valid()) {
      made = revive_(from_utf8(kTensorKinds[static_cast<std::size_t>(saved.kind)]),
                     checked(wrap(native_dialect(), saved.tensor)), from_utf8(saved.location));
    }
    return made;
  }

  nb::object convert(const Sequence& sequence) {
    const bool is_set =
        sequence.kind == Sequence::Kind::Set || sequence.kind == Sequence::Kind::FrozenSet;
    nb::list items;
    for (const io::Value& item : sequence.items) items.append(is_set ? make_key(item) : make(item));
    if (sequence.kind == Sequence::Kind::Size) return revive_("size", nb::tuple(items), "");
    return sequence_types()[static_cast<std::size_t>(sequence.kind)](items);
  }

  nb::object convert(const Dict& dict) {
    nb::object result = dict_types_[static_cast<std::size_t>(dict.kind)]();
    for (const io::Item& item : dict.items) result[make_key(item.key)] = make(item.value);
    for (const io::Item& item : dict.attributes) {
      result.attr("__dict__")[make_key(item.key)] = make(item.value);
    }
    return result;
  }

  nb::object make_key(const io::Value& key) {
    nb::object result = make(key);
    if (PyObject_Hash(result.ptr()) == -1) {
      PyErr_Clear();
      throw io::FormatError(
          io::FormatError::Cause::Corrupt,
          fmt::format("load: the file is corrupt: a {} is used as a key", key.type_name()));
    }
    return result;
  }

  nb::handle revive_;
  std::array<nb::object, 3> dict_types_ = dict_types();
  /// A tensor that occurs twice is one object.
  std::unordered_map<const TensorImpl*, nb::object> tensors_;
};

class ValueMaker {
 public:
  explicit ValueMaker(nb::handle describe) : describe_(describe) {}

  /// Subclasses of the built-in types are left to `describe`, since they would not come back.
  io::Value make(nb::handle object) {
    PyObject* raw = object.ptr();
    if (object.is_none()) return {};
    if (PyBool_Check(raw)) return raw == Py_True;
    if (PyLong_CheckExact(raw)) return make_integer(object);
    if (PyFloat_CheckExact(raw)) return nb::cast<double>(object);
    if (PyComplex_CheckExact(raw)) return nb::cast<std::complex<double>>(object);
    if (PyUnicode_CheckExact(raw)) return to_utf8(object);
    if (PyBytes_CheckExact(raw) || PyByteArray_CheckExact(raw)) {
      const nb::bytes bytes(object);
      return io::Bytes{{bytes.c_str(), bytes.size()}, nb::isinstance<nb::bytearray>(object)};
    }
    if (const auto kind = find_type<Sequence::Kind>(sequence_types(), object)) {
      return make_sequence(object, *kind);
    }
    if (const auto kind = find_type<Dict::Kind>(dict_types_, object)) {
      Dict dict{make_items(object), *kind, {}};
      if (kind == Dict::Kind::OrderedDict) dict.attributes = make_items(object.attr("__dict__"));
      return dict;
    }
    return make_leaf(object);
  }

 private:
  template <class Kind, class Types>
  static std::optional<Kind> find_type(const Types& types, nb::handle object) {
    const auto found =
        std::ranges::find_if(types, [&](nb::handle type) { return type.is(object.type()); });
    if (found == types.end()) return std::nullopt;
    return static_cast<Kind>(found - types.begin());
  }

  static io::Value make_integer(nb::handle number) {
    if (std::int64_t small = 0; nb::try_cast(number, small)) return small;
    const auto length = nb::cast<std::size_t>(number.attr("bit_length")()) / 8 + 1;
    const nb::bytes bytes(number.attr("to_bytes")(length, "little", "signed"_a = true));
    return io::BigInteger{{bytes.c_str(), bytes.size()}};
  }

  io::Value make_child(nb::handle key, nb::handle child) {
    if (std::ssize(path_) >= io::Limits().max_depth) {
      fail(ErrorKind::Value, "save: a container holds itself, or is nested more than {} deep",
           path_.size());
    }
    path_.push_back(nb::borrow(key));
    io::Value value = make(child);
    path_.pop_back();
    return value;
  }

  Sequence make_sequence(nb::handle items, Sequence::Kind kind) {
    Sequence sequence{{}, kind};
    for (const nb::handle item : nb::tuple(items)) {
      sequence.items.push_back(make_child(nb::int_(sequence.items.size()), item));
    }
    return sequence;
  }

  std::vector<io::Item> make_items(nb::handle mapping) {
    std::vector<io::Item> items;
    for (const nb::handle item : nb::list(mapping.attr("items")())) {
      const nb::object key = item[0];
      items.push_back({make_child(key, key), make_child(key, item[1])});
    }
    return items;
  }

  io::Value make_leaf(nb::handle object) {
    const nb::object leaf = describe_(object);
    if (leaf.is_none()) refuse(object);
    const std::string kind = to_utf8(leaf[0]);
    const nb::object payload = leaf[1];
    if (kind == "text") return to_utf8(payload);
    if (kind == "size") return make_sequence(payload, Sequence::Kind::Size);
    if (kind == "device") return io::DeviceName{to_utf8(payload)};
    if (kind == "dtype") return to_dtype(payload).value_or(DType::Float32);
    const auto index = std::ranges::find(kTensorKinds, kind) - kTensorKinds.begin();
    return SavedTensor{nb::cast<TensorArgument>(payload).tensor(),
                       static_cast<SavedTensor::Kind>(index), to_utf8(leaf[2])};
  }

  [[noreturn]] void refuse(nb::handle object) const {
    std::string place = path_.empty() ? "" : " at ";
    for (const nb::object& key : path_) place += fmt::format("[{}]", to_utf8(nb::repr(key)));
    fail(ErrorKind::DType,
         "save: the {}{} cannot be saved: a file holds only tensors, NumPy arrays, numbers, "
         "strings, bytes and None, in plain lists, tuples, sets and dictionaries",
         to_utf8(nb::inst_name(object)), place);
  }

  nb::handle describe_;
  std::array<nb::object, 3> dict_types_ = dict_types();
  /// The keys that lead to the object in hand.
  std::vector<nb::object> path_;
};

}  // namespace

nb::object from_value(const io::Value& value, nb::handle revive) {
  return ObjectMaker(revive).make(value);
}

io::Value to_value(nb::handle object, nb::handle describe) {
  return ValueMaker(describe).make(object);
}

nb::object from_utf8(std::string_view text, const char* errors) {
  return checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors));
}

std::string to_utf8(nb::handle text) {
  const nb::bytes bytes(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass")));
  return {bytes.c_str(), bytes.size()};
}

}  // namespace ndloom::python
