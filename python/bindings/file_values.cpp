#include "file_values.h"

#include <nanobind/stl/complex.h>

#include <algorithm>
#include <array>
#include <unordered_map>
#include <vector>

#include "arguments.h"
#include "core/fail.h"
#include "interpreter.h"
#include "io/support/budget.h"
#include "io/value/record.h"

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

/// In the order of `Dict::Kind`, but for the last, which is a leaf.
std::array<nb::object, 3> dict_types() {
  const nb::module_ collections = nb::module_::import_("collections");
  return {nb::borrow(as_handle(PyDict_Type)), collections.attr("OrderedDict"),
          collections.attr("Counter")};
}

template <class Kind, class Types>
std::optional<Kind> find_type(const Types& types, nb::handle object) {
  const auto found =
      std::ranges::find_if(types, [&](nb::handle type) { return type.is(object.type()); });
  if (found == types.end()) return std::nullopt;
  return static_cast<Kind>(found - types.begin());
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

  nb::object convert(DType dtype) {
    return call_back(revive_, "dtype", checked(from_dtype(dtype)), "");
  }
  nb::object convert(const io::DeviceName& device) {
    return call_back(revive_, "device", from_utf8(device.name), "");
  }

  nb::object convert(const SavedTensor& saved) {
    nb::object& made = tensors_[&saved.tensor.impl()];
    if (!made.is_valid()) {
      made = call_back(revive_, from_utf8(kTensorKinds[static_cast<std::size_t>(saved.kind)]),
                       checked(wrap(native_dialect(), saved.tensor)), from_utf8(saved.location));
    }
    return made;
  }

  nb::object convert(const Sequence& sequence) {
    const bool is_set =
        sequence.kind == Sequence::Kind::Set || sequence.kind == Sequence::Kind::FrozenSet;
    nb::list items;
    for (const io::Value& item : sequence.items) items.append(is_set ? make_key(item) : make(item));
    if (sequence.kind == Sequence::Kind::Size)
      return call_back(revive_, "size", nb::tuple(items), "");
    return sequence_types()[static_cast<std::size_t>(sequence.kind)](items);
  }

  nb::object convert(const io::RecordView& record) {
    if (record.form == io::RecordForm::Reference) return records_.at(record.id);
    const nb::tuple head =
        nb::make_tuple(from_utf8(record.module), from_utf8(record.class_name),
                       from_utf8(to_string(record.form)), make(record.arguments));
    nb::object made = records_[record.id] = call_back(revive_, "record", head, "");
    // In this order, since a later part may refer to a record in an earlier one.
    const nb::object elements = make(record.elements);
    const nb::object entries = make(record.entries);
    call_back(revive_, "contents", nb::make_tuple(made, elements, entries, make(record.state)), "");
    return made;
  }

  nb::object convert(const Dict& dict) {
    if (dict.kind == Dict::Kind::Record) return convert(io::RecordView(dict));
    nb::object result = dict_types_[static_cast<std::size_t>(dict.kind)]();
    fill(result, dict.items);
    if (!dict.attributes.empty()) fill(result.attr("__dict__"), dict.attributes);
    return result;
  }

  void fill(const nb::object& mapping, const std::vector<io::Item>& items) {
    for (const io::Item& item : items) {
      const nb::object key = make_key(item.key);  // First, since the value may refer to it.
      mapping[key] = make(item.value);
    }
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
  std::unordered_map<std::int64_t, nb::object> records_;
};

[[noreturn]] void refuse_depth() {
  fail(ErrorKind::Value, "save: a container holds itself, or is nested more than {} deep",
       io::Limits().max_depth);
}

/// A file has a copy of a container or a string for each place that holds it, so a small object can
/// stand for an enormous tree. This measures the tree in time that follows the object.
class Measurer {
 public:
  /// Adds the tree under `root` to those measured so far, and refuses them if they are too large.
  void admit(nb::handle root) {
    expanded_.add(measure(root, 0));
    const io::Limits limits;
    if (expanded_.values - limits.max_values <= distinct_.values * limits.max_expansion &&
        expanded_.bytes - limits.allowance <= distinct_.bytes * limits.max_expansion) {
      return;
    }
    throw io::FormatError(
        io::FormatError::Cause::TooLarge,
        fmt::format("save: the value holds the same containers or strings so many times that their "
                    "copies would pass the limit of {} values (max_values) or {} bytes (allowance)",
                    limits.max_values, limits.allowance));
  }

 private:
  struct Size {
    std::int64_t values = 0;
    std::int64_t bytes = 0;

    void add(Size more) {
      values = io::saturating_sum(values, more.values);
      bytes = io::saturating_sum(bytes, more.bytes);
    }
  };

  /// Zero for all but long strings, as the count of values bounds the short ones.
  static std::int64_t long_text_bytes(PyObject* raw) {
    constexpr std::int64_t kShortest = 256;
    const bool is_text =
        PyUnicode_CheckExact(raw) || PyBytes_CheckExact(raw) || PyByteArray_CheckExact(raw);
    const std::int64_t length = is_text ? PyObject_Length(raw) : 0;
    return length < kShortest ? 0 : length;
  }

  Size measure(nb::handle object, std::int64_t depth) {
    PyObject* raw = object.ptr();
    const bool is_sequence =
        PyList_CheckExact(raw) || PyTuple_CheckExact(raw) || PyAnySet_CheckExact(raw);
    Size size{1, long_text_bytes(raw)};
    if (!is_sequence && !PyDict_Check(raw) && size.bytes == 0) return size;
    if (const auto found = known_.find(raw); found != known_.end()) return found->second.size;
    if (depth > io::Limits().max_depth) refuse_depth();
    distinct_.bytes += size.bytes;
    const auto add = [&](nb::handle child) {
      ++distinct_.values;
      size.add(measure(child, depth + 1));
    };
    const auto add_items = [&](nb::handle mapping) {
      for (const auto [key, value] : nb::borrow<nb::dict>(mapping)) {
        add(key);
        add(value);
      }
    };
    if (is_sequence) {
      for (const nb::handle item : nb::tuple(object)) add(item);
    } else if (const auto kind = find_type<Dict::Kind>(dict_types_, object)) {
      add_items(object);
      if (kind == Dict::Kind::OrderedDict) add_items(nb::object(object.attr("__dict__")));
    }
    known_.emplace(raw, Known{nb::borrow(object), size});
    return size;
  }

  /// Holding an object keeps its address from being used again.
  struct Known {
    nb::object object;
    Size size;
  };

  std::array<nb::object, 3> dict_types_ = dict_types();
  std::unordered_map<PyObject*, Known> known_;
  Size expanded_;
  Size distinct_;
};

class ValueMaker {
 public:
  explicit ValueMaker(nb::handle describe) : describe_(describe) {}

  io::Value make_root(nb::handle object) {
    measurer_.admit(object);
    return make(object);
  }

 private:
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
    if (const auto found = records_.find(raw); found != records_.end()) {
      return io::make_record(found->second.reference);
    }
    return make_leaf(object);
  }

  static io::Value make_integer(nb::handle number) {
    if (std::int64_t small = 0; nb::try_cast(number, small)) return small;
    const auto length = nb::cast<std::size_t>(number.attr("bit_length")()) / 8 + 1;
    const nb::bytes bytes(number.attr("to_bytes")(length, "little", "signed"_a = true));
    return io::BigInteger{{bytes.c_str(), bytes.size()}};
  }

  io::Value make_child(nb::handle key, nb::handle child) {
    if (std::ssize(path_) >= io::Limits().max_depth) refuse_depth();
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

  io::Value make_record(nb::handle object, const nb::object& parts) {
    measurer_.admit(parts);
    const std::string form = to_utf8(parts[2]);
    const std::optional<io::RecordForm> known = io::record_form_named(form);
    if (!known || known == io::RecordForm::Reference) {
      fail(ErrorKind::Value, "save: a record's form is instance, call or name, not '{}'", form);
    }
    io::RecordHead head{to_utf8(parts[1]), to_utf8(parts[0]), io::RecordForm::Reference,
                        std::ssize(records_)};
    records_.emplace(object.ptr(), Recorded{nb::borrow(object), head});
    head.form = *known;
    return io::make_record(
        std::move(head), {make_sequence(parts[3], Sequence::Kind::Tuple).items,
                          make_sequence(parts[4], Sequence::Kind::List).items, make_items(parts[5]),
                          make_child(nb::str("state"), parts[6])});
  }

  io::Value make_leaf(nb::handle object) {
    const nb::object leaf = call_back(describe_, object);
    if (leaf.is_none()) refuse(object);
    const std::string kind = to_utf8(leaf[0]);
    const nb::object payload = leaf[1];
    if (kind == "record") return make_record(object, payload);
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
         "strings, bytes, None and records, in plain lists, tuples, sets and dictionaries; "
         "torch.save adds the program's own objects, if they can be pickled",
         to_utf8(nb::inst_name(object)), place);
  }

  struct Recorded {
    nb::object object;
    io::RecordHead reference;
  };

  nb::handle describe_;
  Measurer measurer_;
  std::unordered_map<PyObject*, Recorded> records_;
  std::array<nb::object, 3> dict_types_ = dict_types();
  /// The keys that lead to the object in hand.
  std::vector<nb::object> path_;
};

}  // namespace

nb::object from_value(const io::Value& value, nb::handle revive) {
  return ObjectMaker(revive).make(value);
}

io::Value to_value(nb::handle object, nb::handle describe) {
  return ValueMaker(describe).make_root(object);
}

nb::object from_utf8(std::string_view text, const char* errors) {
  return checked(PyUnicode_DecodeUTF8(text.data(), static_cast<Py_ssize_t>(text.size()), errors));
}

std::string to_utf8(nb::handle text) {
  const nb::bytes bytes(checked(PyUnicode_AsEncodedString(text.ptr(), "utf-8", "surrogatepass")));
  return {bytes.c_str(), bytes.size()};
}

}  // namespace ndloom::python
