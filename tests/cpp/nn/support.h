#pragma once

#include <gtest/gtest.h>
#include <ndloom/ndloom.h>
#include <ndloom/nn.h>

#include <functional>
#include <string>

namespace ndloom::nn {

/// The names in a module's state, with spaces between them.
inline std::string names_of(const Module& module) {
  std::string names;
  const io::Value state = module.state_dict();
  for (const io::Item& item : state.as<io::Dict>().items) {
    names += (names.empty() ? "" : " ") + item.key.as<std::string>();
  }
  return names;
}

inline bool same_values(const Tensor& a, const Tensor& b) {
  return a.shape() == b.shape() && all(a == b).item<bool>();
}

inline std::string error_of(const std::function<void()>& call) {
  try {
    call();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace ndloom::nn
