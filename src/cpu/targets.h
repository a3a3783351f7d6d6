#pragma once

#include <string>
#include <string_view>
#include <vector>

// Which instruction set `kernels()` is built for.
namespace ndloom::cpu {

std::vector<std::string> target_names();
std::string current_target();
void select_target(std::string_view name, std::string_view source);

}  // namespace ndloom::cpu
