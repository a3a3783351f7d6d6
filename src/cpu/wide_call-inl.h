#pragma once

#include "cpu/wide_call.h"

template <class Vector, class... Arguments>
void ndloom::cpu::wide_call(Vector (*function)(Arguments...), Vector* result,
                            const Arguments*... arguments) {
  *result = function(*arguments...);
}

// NOLINTBEGIN(bugprone-macro-parentheses): the argument is a type.
#define NDLOOM_WIDE_CALLS(V)                                    \
  template void ndloom::cpu::wide_call(V (*)(V), V*, const V*); \
  template void ndloom::cpu::wide_call(V (*)(V, V), V*, const V*, const V*)
// NOLINTEND(bugprone-macro-parentheses)
