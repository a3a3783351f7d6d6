// Writes PyTorch's zip format. The pickle has protocol 2 and the opcodes that `weights_only` takes.

#include <bit>
#include <limits>
#include <map>

#include "io/containers/pickle/names.h"
#include "io/containers/pickle/opcodes.h"
#include "io/containers/zip/writer.h"
#include "io/formats/formats.h"
#include "io/formats/numpy/array_header.h"
#include "io/formats/pytorch/storage_plan.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/record.h"

namespace ndloom::io {
namespace {

using pickle::Name;
using pickle::Opcode;
using pytorch::StoragePlan;

Value tuple(std::vector<Value> items) { return Sequence{std::move(items), Sequence::Kind::Tuple}; }
Value tuple_of(const Dims& dims) { return tuple({dims.begin(), dims.end()}); }

class Pickler {
 public:
  explicit Pickler(const StoragePlan& plan) : plan_(plan) {}

  std::string dump(const Value& root) {
    emit(Opcode::Protocol);
    append<std::uint8_t>(bytes_, 2);
    write(root);
    emit(Opcode::Stop);
    return std::move(bytes_);
  }

  void operator()(std::monostate) { emit(Opcode::None); }
  void operator()(bool value) { emit(value ? Opcode::True : Opcode::False); }
  void operator()(DType dtype) { global(text("torch\n{}\n", dtype)); }
  void operator()(const DeviceName& device) { call_with(Name::Device, {device.name}); }
  void operator()(const std::string& value) { counted<std::uint32_t>(Opcode::String4, value); }
  void operator()(std::complex<double> z) { call_with(Name::Complex, {z.real(), z.imag()}); }

  void operator()(std::int64_t value) {
    if (value == static_cast<std::uint8_t>(value)) {
      emit(Opcode::Int1);
      append<std::uint8_t>(bytes_, value);
    } else if (value == static_cast<std::int32_t>(value)) {
      emit(Opcode::Int4);
      append<std::int32_t>(bytes_, value);
    } else {
      BigInteger wide;
      append(wide.bytes, value);
      (*this)(wide);
    }
  }

  void operator()(const BigInteger& value) {
    if (value.bytes.size() <= std::numeric_limits<std::uint8_t>::max()) {
      counted<std::uint8_t>(Opcode::Long1, value.bytes);
    } else {
      counted<std::int32_t>(Opcode::Long4, value.bytes);
    }
  }

  void operator()(double value) {
    emit(Opcode::Float8);
    append(bytes_, __builtin_bswap64(std::bit_cast<std::uint64_t>(value)));
  }

  void operator()(const Bytes& bytes) {
    const auto encode = [&] { call_with(Name::Encode, {latin1_to_utf8(bytes.data), "latin1"}); };
    bytes.is_bytearray ? call(Name::ByteArray, encode) : encode();
  }

  void operator()(const Sequence& sequence) {
    using Kind = Sequence::Kind;
    if (sequence.kind == Kind::List) {
      write_list(sequence.items);
    } else if (sequence.kind == Kind::Tuple) {
      marked(Opcode::Tuple, [&] { write_all(sequence.items); });
    } else {
      const Name set = sequence.kind == Kind::Set ? Name::Set : Name::FrozenSet;
      call(sequence.kind == Kind::Size ? Name::Size : set, [&] { write_list(sequence.items); });
    }
  }

  void operator()(const Dict& dictionary) {
    if (dictionary.kind == Dict::Kind::Plain) {
      write_dict(dictionary.items);
    } else if (dictionary.kind == Dict::Kind::Record) {
      write_record(RecordView(dictionary));
    } else if (dictionary.kind == Dict::Kind::Counter) {
      call(Name::Counter, [&] { write_dict(dictionary.items); });
    } else {
      call_with(Name::OrderedDict, {});
      set_items(dictionary.items);
      if (dictionary.attributes.empty()) return;
      write_dict(dictionary.attributes);
      emit(Opcode::Build);
    }
  }

  void operator()(const SavedTensor& saved) {
    memoized(text("{} {}", reinterpret_cast<std::uintptr_t>(&saved.tensor.impl()),
                  static_cast<int>(saved.kind)),
             [&] { write_saved(saved); });
  }

 private:
  using Writing = FunctionRef<void()>;

  void emit(Opcode opcode) { append(bytes_, opcode); }
  void write(const Value& value) { std::visit(*this, value.variant()); }
  void write_all(const std::vector<Value>& values) {
    for (const Value& value : values) write(value);
  }

  template <class Length>
  void counted(Opcode opcode, std::string_view content) {
    if (content.size() > std::size_t{std::numeric_limits<Length>::max()}) {
      unsupported("pytorch files cannot hold a value of {} bytes that is not a tensor",
                  content.size());
    }
    emit(opcode);
    append<Length>(bytes_, content.size());
    bytes_ += content;
  }

  /// Writes an object the first time, and refers to it after that.
  void memoized(const std::string& identity, Writing write_object) {
    const auto [entry, is_new] = memo_.try_emplace(identity, memo_.size());
    if (is_new) write_object();
    emit(is_new ? Opcode::Put4 : Opcode::Get4);
    append(bytes_, entry->second);
  }

  void global(const std::string& spelling) {
    memoized(spelling, [&] {
      emit(Opcode::Global);
      bytes_ += spelling;
    });
  }

  void marked(Opcode closing, Writing write_items) {
    emit(Opcode::Mark);
    write_items();
    emit(closing);
  }

  void call(Name name, Writing write_arguments) {
    global(spelling_of(name));
    marked(Opcode::Tuple, write_arguments);
    emit(Opcode::Reduce);
  }

  void call_with(Name name, const std::vector<Value>& arguments) {
    call(name, [&] { write_all(arguments); });
  }

  void write_list(const std::vector<Value>& items) {
    emit(Opcode::EmptyList);
    append_items(items);
  }

  void append_items(const std::vector<Value>& items) {
    if (!items.empty()) marked(Opcode::Appends, [&] { write_all(items); });
  }

  void write_dict(const std::vector<Item>& items) {
    emit(Opcode::EmptyDict);
    set_items(items);
  }

  void set_items(const std::vector<Item>& items) {
    if (items.empty()) return;
    marked(Opcode::SetItems, [&] {
      for (const auto& [key, value] : items) {
        write(key);
        write(value);
      }
    });
  }

  /// Protocol 2 reaches a class within a class through `getattr`.
  void write_name(std::string_view module, std::string_view name) {
    const std::size_t dot = name.rfind('.');
    if (dot == std::string_view::npos) return global(text("{}\n{}\n", module, name));
    global("__builtin__\ngetattr\n");
    marked(Opcode::Tuple, [&] {
      write_name(module, name.substr(0, dot));
      write(std::string(name.substr(dot + 1)));
    });
    emit(Opcode::Reduce);
  }

  /// A reference finds its record in the memo, and has nothing to add to it.
  void write_record(const RecordView& record) {
    memoized(text("record {}", record.id), [&] {
      write_name(record.module, record.short_name());
      if (record.form == RecordForm::Name) return;
      write(record.arguments);
      emit(record.form == RecordForm::Instance ? Opcode::NewObject : Opcode::Reduce);
    });
    append_items(record.elements.as<Sequence>().items);
    set_items(record.entries.as<Dict>().items);
    if (record.state.is_none()) return;
    write(record.state);
    emit(Opcode::Build);
  }

  void write_saved(const SavedTensor& saved) {
    const Tensor& tensor = saved.tensor;
    switch (saved.kind) {
      case SavedTensor::Kind::Tensor: write_tensor(tensor, tensor.requires_grad()); break;
      case SavedTensor::Kind::NumpyArray: write_numpy_array(tensor); break;
      case SavedTensor::Kind::NumpyScalar:
        call(Name::NumpyScalar, [&] {
          write_numpy_dtype(tensor.dtype());
          write_numpy_data(tensor);
        });
        break;
      case SavedTensor::Kind::Parameter:
        call(Name::RebuildParameter, [&] {
          write_tensor(tensor, false);
          write(tensor.requires_grad());
          call_with(Name::OrderedDict, {});
        });
    }
  }

  void write_tensor(const Tensor& tensor, bool requires_grad) {
    const StoragePlan::Placement& placement = plan_.placement(tensor);
    const bool is_typed = !pickle::kStorageClasses.name(tensor.dtype()).empty();
    call(is_typed ? Name::RebuildTensorV2 : Name::RebuildTensorV3, [&] {
      write_storage_id(placement.storage);
      write_all(
          {placement.offset, tuple_of(tensor.shape()), tuple_of(placement.strides), requires_grad});
      call_with(Name::OrderedDict, {});  // Its hooks.
      if (!is_typed) write(tensor.dtype());
    });
  }

  void write_storage_id(std::size_t key) {
    const Tensor& elements = plan_.storages()[key].elements;
    const std::string_view prefix = pickle::kStorageClasses.name(elements.dtype());
    marked(Opcode::Tuple, [&] {
      write("storage");
      global(prefix.empty() ? spelling_of(Name::StorageClass) : text("torch\n{}Storage\n", prefix));
      write_all({std::to_string(key), plan_.storages()[key].location,
                 prefix.empty() ? bytes_of(elements) : elements.size()});
    });
    emit(Opcode::PersistentId);
  }

  void write_numpy_dtype(DType dtype) {
    const std::string code = numpy::type_code(dtype);
    call_with(Name::NumpyDType, {code.substr(1), false, true});
    write(tuple({3, code.substr(0, 1), {}, {}, {}, -1, -1, 0}));
    emit(Opcode::Build);
  }

  void write_numpy_data(const Tensor& tensor) {
    Bytes data{std::string(bytes_of(tensor), '\0')};
    tensor.copy_to(data.data.data(), tensor.dtype());
    (*this)(data);
  }

  void write_numpy_array(const Tensor& tensor) {
    call(Name::NumpyReconstruct, [&] {
      global(spelling_of(Name::NumpyArrayClass));
      write_all({tuple({0}), Bytes{"b"}});
    });
    marked(Opcode::Tuple, [&] {
      write_all({1, tuple_of(tensor.shape())});
      write_numpy_dtype(tensor.dtype());
      write(false);  // Not column-major.
      write_numpy_data(tensor);
    });
    emit(Opcode::Build);
  }

  const StoragePlan& plan_;
  std::string bytes_;
  std::map<std::string, std::uint32_t> memo_;
};

}  // namespace

void write_pytorch(Sink& sink, const Value& value) {
  const StoragePlan plan(value, sink);
  const std::string pickled = Pickler(plan).dump(value);
  std::int64_t total = 0;
  for (const auto& storage : plan.storages()) total += bytes_of(storage.elements);
  sink.start(total);
  zip::Writer writer(sink, false);
  writer.add("archive/data.pkl", pickled);
  writer.add("archive/byteorder", "little");
  std::size_t key = 0;
  for (const auto& storage : plan.storages()) {
    writer.add(text("archive/data/{}", key++), "", storage.elements);
  }
  writer.add("archive/version", "3\n");
  writer.finish();
}

}  // namespace ndloom::io
