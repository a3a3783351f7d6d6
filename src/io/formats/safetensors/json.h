#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "io/support/budget.h"

namespace ndloom::io {

/// JSON as lists, dictionaries in their written order, and plain values. Every `levels_per_depth`
/// of its own containers count as one against the limit on nesting.
Value parse_json(std::string_view json, Budget& budget, std::int64_t levels_per_depth);

/// A JSON string. Rejects one that is not strictly UTF-8.
std::string json_string(std::string_view utf8);

/// Adds an element to `json`, which ends in an open array or object.
inline void add_element(std::string& json, std::string_view element) {
  if (json.back() != '[' && json.back() != '{') json += ',';
  json += element;
}

}  // namespace ndloom::io
