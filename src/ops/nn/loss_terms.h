#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ops/support/widening.h"

// What the losses share.
namespace ndloom::ops {

/// The losses' `mean` or `sum`, or for `none` themselves.
Tensor reduced(const Tensor& losses, std::string_view reduction, std::string_view operation);
/// The losses times a weight that broadcasts to them, if there is one.
Tensor weighted(const Tensor& losses, const std::optional<Tensor>& weight, const Widening& widening,
                std::string_view operation);

/// `target` as int64. Throws unless each element names one of the classes.
Tensor checked_classes(const Tensor& target, std::int64_t classes, std::string_view operation);
void require_class_weights(const std::optional<Tensor>& weight, std::int64_t classes,
                           std::string_view operation);

}  // namespace ndloom::ops
