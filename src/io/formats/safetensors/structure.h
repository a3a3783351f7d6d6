#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "io/support/budget.h"

// safetensors holds only named tensors, so the rest of a tree travels as JSON in its metadata.
// None, bools, numbers, strings and lists are themselves. Anything else is an object whose first
// key says what it is, such as {"tuple": [1, 2]}, {"dict": [key, value, ...]} or {"tensor": name}.
namespace ndloom::io {

/// Whether the names alone would bring the tree back.
bool is_plain_table(const Value& root);

/// `tensors` is the result of `flatten(root)`.
std::string describe_structure(const Value& root, const Dict& tensors);

/// Nothing if the description does not mention each of `tensors` once, as happens when another
/// program has changed them.
std::optional<Value> rebuild_structure(std::string_view json, const Dict& tensors, Budget& budget);

}  // namespace ndloom::io
