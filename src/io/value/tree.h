#pragma once

#include <string>
#include <vector>

#include "core/function_ref.h"
#include "ndloom/io.h"

// Walks over a tree of values.
namespace ndloom::io {

/// Visits the tensors in order, under the names that `flatten` gives them. In a dictionary, each
/// key comes before its value, and the attributes come last.
void for_each_named(const Value& root,
                    FunctionRef<void(const std::string& name, const SavedTensor&)> visit,
                    char separator = '/');
void for_each_tensor(Value& root, FunctionRef<void(SavedTensor&)> visit);

/// Whether Python could use it as a key, or put it in a set.
bool is_hashable(const Value& value);
/// Why this value, leaving aside what lies deeper in it, has no counterpart in Python; or empty.
std::string flaw_of(const Value& value);
/// Rejects a tree that could be written but not read back.
void check_tree(const Value& root);
/// Visits the class of each record, in a tree that has no other flaw. Rejects it, for `cause`,
/// unless each reference follows the arguments of the one record that it refers to.
void check_records(const Value& root, FormatError::Cause cause,
                   FunctionRef<void(const std::string& class_name)> visit);

/// The device that a tensor is saved from, in PyTorch's spelling.
std::string location_of(const SavedTensor& saved);

struct NamedTensor {
  std::string name;
  SavedTensor saved;
};
/// The tensors of a list, which get no names, or of a dictionary with string keys. Rejects any
/// other value as more than `format` can hold.
std::vector<NamedTensor> flat_tensors(const Value& root, Format format);
/// The keys of a dictionary, which must be distinct strings for `format` to hold them.
std::vector<std::string> string_keys(const Dict& dictionary, Format format);

}  // namespace ndloom::io
