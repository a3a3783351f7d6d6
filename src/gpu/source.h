#pragma once

#include <set>
#include <string>
#include <string_view>

#include "kernel/op.h"

// Kernel source, in the C that CUDA and OpenCL share. A prelude of macros hides the rest.
namespace ndloom::gpu {

/// The name of a dtype in kernels, such as `f32`.
std::string_view type_name(DType dtype);

/// `pattern` with each `$` replaced by `replacement`.
std::string substitute(std::string_view pattern, std::string_view replacement);

/// The functions that one kernel calls. Each member defines its function if need be, and returns
/// its name.
class Functions {
 public:
  std::string operation(kernel::Op op, DType dtype);
  std::string cast(DType from, DType to);
  /// Makes an element from the two words that hold its bytes.
  std::string from_words(DType dtype);

  /// The prelude and the definitions.
  std::string text() const;

 private:
  std::string define(std::string name, DType result, std::string_view parameters,
                     std::string_view body);
  void define_helpers(DType dtype);
  std::string cast_expression(DType from, DType to);

  std::set<std::string> defined_;
  std::string text_;
};

/// Helpers that the operation table names, for one kind of dtype. `T$` is the type and `U$` its
/// unsigned counterpart or, for a complex type, its parts'.
std::string_view helper_source(DTypeKind kind);
std::string_view prelude_source();

}  // namespace ndloom::gpu
