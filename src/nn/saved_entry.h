#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ndloom/io/value.h"

namespace ndloom::optim {

/// A place in a state dictionary, which may hold anything. Errors name the path to it.
class SavedEntry {
 public:
  /// It refers to `value`.
  explicit SavedEntry(const io::Value& value, std::string path = "")
      : value_(&value), path_(std::move(path)) {}

  const io::Value& value() const { return *value_; }
  /// A dictionary's entry. The first throws if it is missing.
  SavedEntry operator[](std::string_view key) const;
  std::optional<SavedEntry> find(std::string_view key) const;
  /// A dictionary's keys, which are strings or integers, as text.
  std::vector<std::pair<std::string, SavedEntry>> entries() const;
  /// The items of a list or tuple, which must have `count` of them.
  std::vector<SavedEntry> items(std::optional<std::size_t> count = {}) const;

  /// These also take a tensor of one element.
  double number() const;
  std::int64_t count() const;

  [[noreturn]] void refuse(std::string_view fault, ErrorKind kind = ErrorKind::Value) const;
  [[noreturn]] void refuse_type(std::string_view wanted) const;

 private:
  const io::Value* value_;
  std::string path_;
};

}  // namespace ndloom::optim
