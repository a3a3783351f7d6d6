#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>

#include "io/support/dtype_table.h"

// The fixed list of classes and functions that ndloom interprets.
namespace ndloom::io::pickle {

enum class Name : std::uint8_t {
  /// Not on the list.
  Unknown,

  OrderedDict,
  Counter,
  Set,
  FrozenSet,
  Size,
  Bytes,
  ByteArray,
  Encode,
  Complex,
  Object,
  Reconstructor,

  Device,
  DType,
  Float8,
  StorageClass,
  TensorClass,
  ParameterClass,
  GetLayout,
  RebuildTensor,
  RebuildTensorV2,
  RebuildTensorV3,
  RebuildParameter,
  RebuildSparse,
  RebuildFromType,
  RebuildOnDevice,
  /// TorchScript's way to give a container a static type.
  Annotate,

  NumpyDType,
  NumpyArrayClass,
  NumpyReconstruct,
  NumpyFromBuffer,
  NumpyScalar,

  MXNetArray,
};

/// A name as the file has it.
struct Spelling {
  std::string module;
  std::string full;
};

struct Global {
  Name name = Name::Unknown;
  /// For a dtype, or a class of storage or tensor.
  DType dtype = DType::UInt8;
  std::shared_ptr<const Spelling> spelling;
};

/// What comes before `Storage` in the class for each dtype. The others are stored as plain bytes.
inline constexpr DTypeTable kStorageClasses{{"Bool", "Char", "Short", "Int", "Long", "Byte", "", "",
                                             "", "Half", "BFloat16", "Float", "Double",
                                             "ComplexFloat", "ComplexDouble"}};

/// Rejects a name that is malformed, or belongs to a kind of tensor that cannot be read.
Global look_up(std::string_view module, std::string_view name);

/// The module and the name that a writer should use, each followed by a newline.
std::string spelling_of(Name name);

}  // namespace ndloom::io::pickle
