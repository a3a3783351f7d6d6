#include "io/containers/pickle/names.h"

#include <algorithm>
#include <array>
#include <optional>

#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/record.h"

namespace ndloom::io::pickle {
namespace {

struct Listed {
  std::string_view module;
  std::string_view name;
  Name meaning;
};

/// The first spelling of each is the one that is written.
constexpr auto kList = std::to_array<Listed>({
    {"collections", "OrderedDict", Name::OrderedDict},
    {"collections", "Counter", Name::Counter},
    {"__builtin__", "set", Name::Set},
    {"__builtin__", "frozenset", Name::FrozenSet},
    {"__builtin__", "bytes", Name::Bytes},
    {"__builtin__", "bytearray", Name::ByteArray},
    {"__builtin__", "complex", Name::Complex},
    {"__builtin__", "object", Name::Object},
    {"_codecs", "encode", Name::Encode},
    {"copy_reg", "_reconstructor", Name::Reconstructor},
    {"torch", "Size", Name::Size},
    {"torch", "device", Name::Device},
    {"torch", "Tensor", Name::TensorClass},
    {"torch.storage", "UntypedStorage", Name::StorageClass},
    {"torch.nn.parameter", "Parameter", Name::ParameterClass},
    {"torch.serialization", "_get_layout", Name::GetLayout},
    {"torch._utils", "_rebuild_tensor", Name::RebuildTensor},
    {"torch._utils", "_rebuild_tensor_v2", Name::RebuildTensorV2},
    {"torch._utils", "_rebuild_tensor_v3", Name::RebuildTensorV3},
    {"torch._utils", "_rebuild_parameter", Name::RebuildParameter},
    {"torch._utils", "_rebuild_parameter_with_state", Name::RebuildParameter},
    {"torch._utils", "_rebuild_sparse_tensor", Name::RebuildSparse},
    {"torch._tensor", "_rebuild_from_type_v2", Name::RebuildFromType},
    {"torch._utils", "_rebuild_device_tensor_from_cpu_tensor", Name::RebuildOnDevice},
    {"torch._utils", "_rebuild_device_tensor_from_numpy", Name::RebuildOnDevice},
    {"torch._utils", "_rebuild_xla_tensor", Name::RebuildOnDevice},
    {"torch.jit._pickle", "build_boollist", Name::Annotate},
    {"torch.jit._pickle", "build_doublelist", Name::Annotate},
    {"torch.jit._pickle", "build_intlist", Name::Annotate},
    {"torch.jit._pickle", "build_tensorlist", Name::Annotate},
    {"torch.jit._pickle", "restore_type_tag", Name::Annotate},
    {"numpy", "dtype", Name::NumpyDType},
    {"numpy", "ndarray", Name::NumpyArrayClass},
    {"numpy.core.multiarray", "_reconstruct", Name::NumpyReconstruct},
    {"numpy.core.multiarray", "scalar", Name::NumpyScalar},
    {"numpy.core.numeric", "_frombuffer", Name::NumpyFromBuffer},
    {"mxnet.ndarray.ndarray", "NDArray", Name::MXNetArray},
    {"mxnet.ndarray", "NDArray", Name::MXNetArray},
    {"mxnet.ndarray.sparse", "CSRNDArray", Name::MXNetArray},
    {"mxnet.ndarray.sparse", "RowSparseNDArray", Name::MXNetArray},
    {"mxnet.numpy", "ndarray", Name::MXNetArray},
});

/// Later or other names of the modules on the list.
constexpr auto kRenamed = std::to_array<std::pair<std::string_view, std::string_view>>({
    {"builtins", "__builtin__"},
    {"copyreg", "copy_reg"},
    {"numpy._core.multiarray", "numpy.core.multiarray"},
    {"numpy._core.numeric", "numpy.core.numeric"},
    {"torch.cuda", "torch"},
});

std::optional<DType> class_dtype(std::string_view name, std::string_view suffix) {
  if (!name.ends_with(suffix)) return std::nullopt;
  return kStorageClasses.find(name.substr(0, name.size() - suffix.size()));
}

std::optional<Global> find(std::string_view module, std::string_view name) {
  for (const auto& [other, listed] : kRenamed) {
    if (module == other) module = listed;
  }
  for (const Listed& listed : kList) {
    if (listed.module == module && listed.name == name) return Global{listed.meaning};
  }
  if (module != "torch") return std::nullopt;
  if (name.starts_with("float8_")) return Global{Name::Float8};
  if (const auto dtype = dtype_named(name)) return Global{Name::DType, *dtype};
  if (const auto dtype = class_dtype(name, "Storage")) return Global{Name::StorageClass, *dtype};
  if (const auto dtype = class_dtype(name, "Tensor")) return Global{Name::TensorClass, *dtype};
  return std::nullopt;
}

}  // namespace

Global look_up(std::string_view module, std::string_view name) {
  const std::string full = text("{}.{}", module, name);
  if (!is_class_name(full)) corrupt("its pickle has the malformed name {}", quote(full));
  Global global = find(module, name).value_or(Global());
  global.spelling = std::make_shared<const Spelling>(Spelling{std::string(module), full});
  if (global.name != Name::Unknown) return global;
  if (full.starts_with("torch._utils._rebuild_qtensor") || full.starts_with("torch.Q")) {
    unsupported("the file holds a quantised tensor ({}), which ndloom does not have", quote(full));
  }
  if (full.starts_with("torch.float") || full.starts_with("torch.bits") ||
      full.starts_with("torch.complex32")) {
    unsupported("the file holds the dtype {}, which ndloom does not have", quote(full));
  }
  return global;
}

std::string spelling_of(Name name) {
  const auto* found = std::find_if(kList.begin(), kList.end(),
                                   [&](const Listed& listed) { return listed.meaning == name; });
  return text("{}\n{}\n", found->module, found->name);
}

}  // namespace ndloom::io::pickle
