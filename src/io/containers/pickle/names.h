#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/support/dtype_table.h"

// The fixed list of classes and functions that a pickle may name.
namespace ndloom::io::pickle {

enum class Name : std::uint8_t {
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

  NumpyDType,
  NumpyArrayClass,
  NumpyReconstruct,
  NumpyFromBuffer,
  NumpyScalar,

  MXNetArray,
};

struct Global {
  Name name = Name::Object;
  /// For a dtype, or a class of storage or tensor.
  DType dtype = DType::UInt8;
};

/// What comes before `Storage` in the class for each dtype. The others are stored as plain bytes.
inline constexpr DTypeTable kStorageClasses{{"Bool", "Char", "Short", "Int", "Long", "Byte", "", "",
                                             "", "Half", "BFloat16", "Float", "Double",
                                             "ComplexFloat", "ComplexDouble"}};

/// Refuses the file, naming what it asked for, unless that is on the list.
Global look_up(std::string_view module, std::string_view name);

/// The module and the name that a writer should use, each followed by a newline.
std::string spelling_of(Name name);

}  // namespace ndloom::io::pickle
