#include "io/value/record.h"

#include <algorithm>
#include <array>

#include "io/support/encoding.h"

namespace ndloom::io {
namespace {

enum Field : std::uint8_t { kClass, kModule, kForm, kId, kArguments, kElements, kEntries, kState };

constexpr std::array kKeys{"class",     "module",   "form",    "id",
                           "arguments", "elements", "entries", "state"};
/// The type of each field but the state, which may be any.
constexpr std::array kFieldTypes{"str", "str", "str", "int", "tuple", "list", "dict"};
constexpr std::array<std::string_view, 4> kForms{"instance", "call", "name", "reference"};

bool has_fields(const Dict& record) {
  if (record.items.size() != kKeys.size()) return false;
  for (std::size_t field = 0; field < kKeys.size(); ++field) {
    const auto& [key, value] = record.items[field];
    const auto* name = key.get_if<std::string>();
    if (name == nullptr || *name != kKeys[field]) return false;
    if (field != kState && value.type_name() != kFieldTypes[field]) return false;
  }
  return record_form_named(record.items[kForm].value.as<std::string>()).has_value();
}

bool is_empty(const RecordView& record) {
  return record.arguments.as<Sequence>().items.empty() &&
         record.elements.as<Sequence>().items.empty() && record.entries.as<Dict>().items.empty() &&
         record.state.is_none();
}

}  // namespace

std::string_view to_string(RecordForm form) { return kForms[static_cast<std::size_t>(form)]; }

std::optional<RecordForm> record_form_named(std::string_view name) {
  const auto* found = std::find(kForms.begin(), kForms.end(), name);
  if (found == kForms.end()) return std::nullopt;
  return static_cast<RecordForm>(found - kForms.begin());
}

bool is_class_name(std::string_view name) {
  constexpr std::size_t kLongest = 500;
  return name.size() <= kLongest && name.find('\n') == std::string_view::npos && is_utf8(name);
}

Dict make_record(RecordHead head, RecordBody body) {
  std::array<Value, kKeys.size()> values{std::move(head.class_name),
                                         std::move(head.module),
                                         std::string(to_string(head.form)),
                                         head.id,
                                         Sequence{std::move(body.arguments), Sequence::Kind::Tuple},
                                         list(std::move(body.elements)),
                                         dict(std::move(body.entries)),
                                         std::move(body.state)};
  Dict record{.kind = Dict::Kind::Record};
  record.items.reserve(kKeys.size());
  for (std::size_t field = 0; field < kKeys.size(); ++field) {
    record.items.push_back({kKeys[field], std::move(values[field])});
  }
  return record;
}

std::string flaw_of_record(const Dict& record) {
  if (!has_fields(record)) return "a record's fields are malformed";
  const RecordView view(record);
  if (!is_class_name(view.class_name) || !view.class_name.starts_with(view.module + '.')) {
    return "a record has the malformed name " + quote(view.class_name);
  }
  if (view.form >= RecordForm::Name && !is_empty(view)) {
    return "a record that is only a name or a reference holds values";
  }
  return {};
}

RecordView::RecordView(const Dict& record)
    : class_name(record.items[kClass].value.as<std::string>()),
      module(record.items[kModule].value.as<std::string>()),
      form(record_form_named(record.items[kForm].value.as<std::string>())
               .value_or(RecordForm::Instance)),
      id(record.items[kId].value.as<std::int64_t>()),
      arguments(record.items[kArguments].value),
      elements(record.items[kElements].value),
      entries(record.items[kEntries].value),
      state(record.items[kState].value) {}

std::string_view RecordView::short_name() const {
  return std::string_view(class_name).substr(module.size() + 1);
}

}  // namespace ndloom::io
