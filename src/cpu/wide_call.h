#pragma once

namespace ndloom::cpu {

/// Calls a library's function of AVX or AVX-512 vectors.
///
/// Clang passes such vectors on the stack unless the whole file is compiled for their instruction
/// set, while the library expects them in registers. Under Clang, each `wide_call_*.cpp` is.
template <class Vector, class... Arguments>
void wide_call(Vector (*function)(Arguments...), Vector* result, const Arguments*... arguments);

}  // namespace ndloom::cpu
