#pragma once

#include <string_view>
#include "ndloom/tensor.h"

// Checks of arguments that several operations make.
namespace ndloom::ops {

/// Throws unless `part` broadcasts to `shape`. `role` names it in the message.
void require_fits(const Tensor& part, const Shape& shape, std::string_view role,
                  std::string_view operation);
/// Throws, naming the first of `values` for which `valid` is false: "`rule`, but one is ...".
void require_all(const Tensor& valid, const Tensor& values, std::string_view rule,
                 std::string_view operation, ErrorKind kind = ErrorKind::Value);

}  // namespace ndloom::ops
