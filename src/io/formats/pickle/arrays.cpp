#include "io/formats/pickle/arrays.h"

#include <algorithm>
#include <numeric>

#include "io/formats/formats.h"
#include "io/formats/numpy/array_header.h"
#include "io/formats/sparse.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "ndloom/elementwise.h"

namespace ndloom::io::pickle {
namespace {

const Object& state_of(const Object& call) {
  if (call.state == nullptr) corrupt("its pickle has an array with no content");
  return *call.state;
}

/// A NumPy dtype is made from a code such as `f4`, and its state adds the byte order.
std::string numpy_code(const Object& dtype) {
  if (!dtype.calls(Name::NumpyDType)) dtype.reject_as("a NumPy dtype");
  return state_of(dtype).at(1).word() + dtype.at(0).word();
}

Value numpy_value(Loader& loader, SavedTensor::Kind kind, numpy::ArrayHeader header,
                  const Object& dtype, const Object& data) {
  header.set_type(numpy_code(dtype));
  MemorySource memory(data.bytes());
  Cursor cursor = memory.cursor("a NumPy array");
  const Tensor stored = loader.take(cursor, header.shape, header.dtype);
  if (!cursor.at_end()) corrupt("a NumPy array has {} bytes too many", cursor.remaining());
  return SavedTensor{header.arrange(loader, stored), kind};
}

Value numpy_scalar(Loader& loader, const Object& call) {
  if (numpy_code(call.at(0)).starts_with("<U")) {
    loader.budget().claim_bytes(std::ssize(call.at(1).bytes()));
    return utf32_to_utf8(call.at(1).bytes());
  }
  return numpy_value(loader, SavedTensor::Kind::NumpyScalar, {}, call.at(0), call.at(1));
}

/// The order `K`: an array is stored with its axes rearranged, and `order` puts them back.
Value with_axes_restored(Loader& loader, SavedTensor array, const Dims& order) {
  const Array& stored = array_of(array.tensor);
  Dims axes(stored.shape.size());
  std::iota(axes.begin(), axes.end(), 0);
  if (!std::is_permutation(order.begin(), order.end(), axes.begin(), axes.end())) {
    corrupt("a NumPy array of shape {} has the axes {}", stored.shape, order);
  }
  Shape shape;
  Strides strides;
  for (const std::int64_t axis : order) {
    shape.push_back(stored.shape[axis]);
    strides.push_back(stored.strides[axis]);
  }
  array.tensor = loader.view(array.tensor, stored.dtype, 0, shape, strides);
  return array;
}

Value numpy_array(Loader& loader, const Object& call) {
  constexpr auto kKind = SavedTensor::Kind::NumpyArray;
  if (call.calls(Name::NumpyReconstruct)) {
    const Object& state = state_of(call);
    return numpy_value(loader, kKind,
                       {.column_major = state.at(3).flag(), .shape = state.at(1).dims()},
                       state.at(2), state.at(4));
  }
  const std::string order = call.at(3).word();
  if (order != "C" && order != "F" && order != "K") {
    unsupported("a NumPy array has the order {}", quote(order));
  }
  Value array =
      numpy_value(loader, kKind, {.column_major = order == "F", .shape = call.at(2).dims()},
                  call.at(1), call.at(0));
  if (order != "K") return array;
  return with_axes_restored(loader, array.as<SavedTensor>(), call.at(4).dims());
}

/// Whether a NumPy dtype's code starts with none of the letters in `kinds`.
bool is_other_kind(const Object& dtype, std::string_view kinds) {
  if (!dtype.calls(Name::NumpyDType)) return dtype.calls(Name::Unknown);
  return dtype.at(0).word().find_first_of(kinds) != 0;
}

Value mxnet_array(Loader& loader, const Object& call) {
  const Object* record = state_of(call).find("handle");
  if (record == nullptr) corrupt("its pickle has an MXNet array with no handle");
  if (record->is_none()) return {};
  MemorySource memory(record->bytes());
  Cursor cursor = memory.cursor("an MXNet array");
  return read_mxnet_record(loader, cursor);
}

Value device(const Object& call) {
  const bool has_index = call.items.size() > 1 && !call.at(1).is_none();
  return DeviceName{call.at(0).word() + (has_index ? text(":{}", call.at(1).integer()) : "")};
}

Tensor requiring_grad(const Tensor& tensor, bool required) {
  if (required && !is_inexact(tensor.dtype())) {
    corrupt("a tensor of {} requires a gradient", tensor.dtype());
  }
  return tensor.set_requires_grad(required);
}

}  // namespace

bool is_record(const Object& object) {
  if (object.kind == Object::Kind::Global) return object.global.name != Name::DType;
  if (object.kind != Object::Kind::Call) return false;
  switch (object.global.name) {
    case Name::Unknown:
    case Name::Object:
    case Name::GetLayout:
    case Name::NumpyDType: return true;
    case Name::NumpyScalar: return is_other_kind(object.at(0), "biufcU");
    case Name::NumpyFromBuffer: return is_other_kind(object.at(1), "biufc");
    case Name::NumpyReconstruct:
      return object.at(0).is_named(Name::Unknown) || is_other_kind(state_of(object).at(2), "biufc");
    case Name::RebuildFromType: return object.at(0).is_named(Name::Unknown);
    case Name::RebuildParameter: return object.at(0).calls(Name::Unknown);
    default: return false;
  }
}

const Value& ArrayBuilder::build(const Object& object) {
  // The deepest real one is a parameter of a sparse tensor of tensors of storages.
  constexpr int kDeepest = 8;
  if (const auto found = built_.find(&object); found != built_.end()) return found->second;
  if (++depth_ > kDeepest) corrupt("its pickle has a tensor that is made of itself");
  Value value = interpret(object);
  --depth_;
  return built_.emplace(&object, std::move(value)).first->second;
}

Value ArrayBuilder::interpret(const Object& object) {
  if (object.kind == Object::Kind::PersistentId) {
    const auto found = externals_.find(&object);
    if (found == externals_.end()) unsupported("the pickle refers to data outside the file");
    return found->second;
  }
  if (object.is_named(Name::DType)) return object.global.dtype;
  if (object.kind != Object::Kind::Call || is_record(object)) object.reject_as("a tensor");
  switch (object.global.name) {
    case Name::Device: return device(object);
    case Name::NumpyScalar: return numpy_scalar(loader_, object);
    case Name::NumpyReconstruct:
    case Name::NumpyFromBuffer: return numpy_array(loader_, object);
    case Name::MXNetArray: return mxnet_array(loader_, object);
    case Name::ParameterClass:
    case Name::RebuildParameter: return parameter(object);
    case Name::RebuildFromType: return tensor_with_attributes(object);
    default: return torch_tensor(object.global.name, object);
  }
}

SavedTensor ArrayBuilder::tensor_of(const Object& object) {
  const auto* saved = build(object).get_if<SavedTensor>();
  if (saved == nullptr) object.reject_as("a tensor");
  return *saved;
}

SavedTensor ArrayBuilder::torch_tensor(Name function, const Object& arguments) {
  if (function == Name::RebuildSparse) return sparse_tensor(arguments);
  if (function == Name::RebuildOnDevice) return device_tensor(arguments);
  if (function < Name::RebuildTensor || function > Name::RebuildTensorV3) {
    unsupported("the file makes an object in a way that ndloom does not interpret");
  }
  return strided_tensor(function, arguments);
}

SavedTensor ArrayBuilder::strided_tensor(Name function, const Object& arguments) {
  const bool has_dtype = function == Name::RebuildTensorV3;
  SavedTensor storage = tensor_of(arguments.at(0));
  if (arguments.at(0).kind != Object::Kind::PersistentId || !storage.tensor.is_contiguous()) {
    arguments.at(0).reject_as("a storage");
  }
  const bool is_float8 = has_dtype && arguments.at(6).is_named(Name::Float8);
  if (is_float8) storage.tensor = widened(storage.tensor, arguments.at(6).global);
  const DType dtype =
      has_dtype && !is_float8 ? arguments.at(6).named(Name::DType).dtype : storage.tensor.dtype();
  Tensor tensor = loader_.view(storage.tensor, dtype, arguments.at(1).integer(),
                               arguments.at(2).dims(), arguments.at(3).dims());
  const std::size_t flags = has_dtype ? 7 : 6;
  if (arguments.items.size() > flags && !arguments.at(flags).is_none()) {
    tensor = with_flags(tensor, arguments.at(flags));
  }
  const bool requires_grad = function != Name::RebuildTensor && arguments.at(4).flag();
  return {.tensor = requiring_grad(tensor, requires_grad), .location = storage.location};
}

Tensor ArrayBuilder::widened(const Tensor& storage, const Global& dtype) {
  const Float8* type = find_float8(dtype.spelling->full);
  if (type == nullptr) {
    unsupported("the file holds the dtype {}, which ndloom does not have",
                quote(dtype.spelling->full));
  }
  if (storage.dtype() != DType::UInt8) corrupt("a storage of {} holds float8", storage.dtype());
  Tensor& wide = widened_[{&storage_of(storage), array_of(storage).offset, storage.size(), type}];
  if (!wide.defined()) wide = widen(loader_, storage, *type);
  return wide;
}

/// Devices that have no storages, such as XLA's, save a copy on the CPU, or one in NumPy.
SavedTensor ArrayBuilder::device_tensor(const Object& arguments) {
  const Tensor stored = tensor_of(arguments.at(0)).tensor.detach();
  const DType dtype = arguments.at(1).is_named(Name::Float8)
                          ? stored.dtype()
                          : arguments.at(1).named(Name::DType).dtype;
  Tensor tensor = stored;
  if (dtype != stored.dtype()) {
    // NumPy has no bfloat16.
    if (dtype != DType::BFloat16 || stored.dtype() != DType::Float32) {
      corrupt("a tensor of {} is stored as {}", dtype, stored.dtype());
    }
    tensor = loader_.blank(stored.shape(), dtype);
    loader_.afterwards([=] { tensor.assign(stored.astype(dtype)); });
  }
  return {.tensor = requiring_grad(tensor, arguments.at(3).flag()),
          .location = arguments.at(2).word()};
}

/// PyTorch conjugates and negates lazily, and saves the elements as they were before.
Tensor ArrayBuilder::with_flags(const Tensor& stored, const Object& flags) {
  const bool conjugated = flags.find("conj") != nullptr && is_complex(stored.dtype());
  const bool negated = flags.find("neg") != nullptr;
  if (!conjugated && !negated) return stored;
  if (stored.dtype() == DType::Bool) corrupt("a tensor of bool is negated");
  Tensor result = loader_.blank(stored.shape(), stored.dtype());
  loader_.afterwards([=] {
    const Tensor partly = conjugated ? conj(stored) : stored;
    result.assign(negated ? negative(partly) : partly);
  });
  return result;
}

SavedTensor ArrayBuilder::sparse_tensor(const Object& arguments) {
  if (!arguments.at(0).calls(Name::GetLayout)) arguments.at(0).reject_as("a layout");
  const std::string layout = arguments.at(0).at(0).word();
  const Object& parts = arguments.at(1);
  const bool is_coordinates = layout == "torch.sparse_coo";
  const SavedTensor values = tensor_of(parts.at(is_coordinates ? 1 : 2));
  const Tensor first = tensor_of(parts.at(0)).tensor;
  if (is_coordinates) {
    return {.tensor = from_coordinates(loader_, parts.at(2).dims(), first, values.tensor),
            .location = values.location};
  }
  const bool in_blocks = layout == "torch.sparse_bsr" || layout == "torch.sparse_bsc";
  if (!in_blocks && layout != "torch.sparse_csr" && layout != "torch.sparse_csc") {
    unsupported("a tensor has the unknown layout {}", quote(layout));
  }
  const Compressed compressed{first, tensor_of(parts.at(1)).tensor, values.tensor,
                              layout.ends_with('c'), in_blocks};
  return {.tensor = from_compressed(loader_, parts.at(3).dims(), compressed),
          .location = values.location};
}

SavedTensor ArrayBuilder::parameter(const Object& call) {
  const SavedTensor data = tensor_of(call.at(0));
  warn_of_attributes(call.items.size() > 3 ? &call.at(3) : call.state);
  const bool requires_grad = call.items.size() < 2 || call.at(1).flag();
  return {requiring_grad(data.tensor.detach(), requires_grad), SavedTensor::Kind::Parameter,
          data.location};
}

SavedTensor ArrayBuilder::tensor_with_attributes(const Object& call) {
  if (call.at(0).kind != Object::Kind::Global) call.at(0).reject_as("a function");
  warn_of_attributes(&call.at(3));
  if (call.at(1).is_named(Name::Unknown)) loader_.warn("the subclass of a tensor was left out");
  return torch_tensor(call.at(0).global.name, call.at(2));
}

void ArrayBuilder::warn_of_attributes(const Object* state) {
  if (state == nullptr || state->items.empty()) return;
  loader_.warn("the Python attributes of a tensor were left out");
}

}  // namespace ndloom::io::pickle
