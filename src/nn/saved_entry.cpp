#include "nn/saved_entry.h"

#include <cmath>

#include "core/fail.h"

namespace ndloom::optim {

SavedEntry SavedEntry::operator[](std::string_view key) const {
  if (std::optional<SavedEntry> entry = find(key)) return *std::move(entry);
  refuse(text("lacks '{}'", key));
}

std::optional<SavedEntry> SavedEntry::find(std::string_view key) const {
  for (auto& [name, entry] : entries()) {
    if (name == key) return std::move(entry);
  }
  return std::nullopt;
}

std::vector<std::pair<std::string, SavedEntry>> SavedEntry::entries() const {
  const auto* dict = value_->get_if<io::Dict>();
  if (dict == nullptr) refuse_type("a dictionary");
  std::vector<std::pair<std::string, SavedEntry>> found;
  for (const auto& [key, value] : dict->items) {
    if (const auto* name = key.get_if<std::string>()) {
      found.emplace_back(*name, SavedEntry(value, text("{}['{}']", path_, *name)));
    } else if (const auto* index = key.get_if<std::int64_t>()) {
      found.emplace_back(std::to_string(*index), SavedEntry(value, text("{}[{}]", path_, *index)));
    } else {
      refuse(text("has a key of type {}", key.type_name()), ErrorKind::DType);
    }
  }
  return found;
}

std::vector<SavedEntry> SavedEntry::items(std::optional<std::size_t> count) const {
  const auto* sequence = value_->get_if<io::Sequence>();
  if (sequence == nullptr) refuse_type("a list");
  if (count && sequence->items.size() != *count) {
    refuse(text("has length {}, but must have {}", sequence->items.size(), *count));
  }
  std::vector<SavedEntry> found;
  found.reserve(sequence->items.size());
  for (const io::Value& item : sequence->items) {
    found.emplace_back(item, text("{}[{}]", path_, found.size()));
  }
  return found;
}

double SavedEntry::number() const {
  if (const auto* real = value_->get_if<double>()) return *real;
  if (const auto* integer = value_->get_if<std::int64_t>()) return static_cast<double>(*integer);
  if (const auto* flag = value_->get_if<bool>()) return *flag ? 1 : 0;
  const auto* saved = value_->get_if<io::SavedTensor>();
  if (saved == nullptr || saved->tensor.size() != 1 || is_complex(saved->tensor.dtype())) {
    refuse_type("a number");
  }
  return saved->tensor.item<double>();
}

std::int64_t SavedEntry::count() const {
  const double found = number();
  if (found >= 0 && found <= 0x1p53 && found == std::floor(found)) {
    return static_cast<std::int64_t>(found);
  }
  refuse(text("is {}, but must be a count", found));
}

void SavedEntry::refuse(std::string_view fault, ErrorKind kind) const {
  fail(kind, "load_state_dict: {} {}", path_.empty() ? "the state" : path_, fault);
}

void SavedEntry::refuse_type(std::string_view wanted) const {
  refuse(text("must be {}, not {}", wanted, value_->type_name()), ErrorKind::DType);
}

}  // namespace ndloom::optim
