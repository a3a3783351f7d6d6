#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "ndloom/io/value.h"

// Makes and reads the dictionaries of kind `Record`.
namespace ndloom::io {

enum class RecordForm : std::uint8_t { Instance, Call, Name, Reference };

std::string_view to_string(RecordForm form);
std::optional<RecordForm> record_form_named(std::string_view name);

/// The values in a record that has nothing in it: itself, and its keys and their values.
inline constexpr std::int64_t kValuesPerRecord = 17;

/// Whether a pickle could name a class so.
bool is_class_name(std::string_view name);

struct RecordHead {
  std::string class_name;
  std::string module;
  RecordForm form = RecordForm::Instance;
  std::int64_t id = 0;
};

struct RecordBody {
  std::vector<Value> arguments;
  std::vector<Value> elements;
  std::vector<Item> entries;
  Value state;
};

Dict make_record(RecordHead head, RecordBody body = {});

/// Why a dictionary is not laid out as a record is; or empty.
std::string flaw_of_record(const Dict& record);

/// The parts of a record that has no flaw.
struct RecordView {
  explicit RecordView(const Dict& record);

  /// The name of the class within its module.
  std::string_view short_name() const;

  const std::string& class_name;
  const std::string& module;
  RecordForm form;
  std::int64_t id;
  const Value& arguments;
  const Value& elements;
  const Value& entries;
  const Value& state;
};

}  // namespace ndloom::io
