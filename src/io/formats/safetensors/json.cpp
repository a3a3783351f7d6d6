#include "io/formats/safetensors/json.h"

#include <nlohmann/json.hpp>
#include <vector>

#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io {
namespace {

using Json = nlohmann::json;

/// Builds the tree from the parser's events, so that the limits apply as it grows.
class TreeBuilder {
 public:
  TreeBuilder(Budget& budget, std::int64_t levels_per_depth)
      : budget_(budget), levels_per_depth_(levels_per_depth) {}

  Value take() { return std::move(root_); }

  bool null() { return add({}); }
  bool boolean(bool value) { return add(value); }
  bool number_integer(std::int64_t value) { return add(value); }
  bool number_unsigned(std::uint64_t value) { return add(value); }
  bool number_float(double value, const std::string& /*digits*/) { return add(value); }
  bool string(std::string& value) { return add(std::move(value)); }
  bool binary(Json::binary_t& /*bytes*/) { return false; }
  bool start_array(std::size_t /*count*/) { return open(Sequence()); }
  bool start_object(std::size_t /*count*/) { return open(Dict()); }
  bool end_array() { return close(); }
  bool end_object() { return close(); }

  bool key(std::string& name) {
    budget_.claim_values(1);
    std::get<Dict>(open_.back().variant()).items.push_back({std::move(name), {}});
    return true;
  }

  bool parse_error(std::size_t position, const std::string& /*token*/,
                   const Json::exception& /*error*/) {
    corrupt("its JSON is invalid at character {}", position);
  }

 private:
  bool open(Value container) {
    budget_.check_depth(std::ssize(open_) / levels_per_depth_);
    open_.push_back(std::move(container));
    return true;
  }

  bool close() {
    Value finished = std::move(open_.back());
    open_.pop_back();
    return add(std::move(finished));
  }

  bool add(Value value) {
    budget_.claim_values(1);
    if (open_.empty()) {
      root_ = std::move(value);
    } else if (auto* sequence = std::get_if<Sequence>(&open_.back().variant())) {
      sequence->items.push_back(std::move(value));
    } else {
      std::get<Dict>(open_.back().variant()).items.back().value = std::move(value);
    }
    return true;
  }

  Budget& budget_;
  std::int64_t levels_per_depth_;
  std::vector<Value> open_;
  Value root_;
};

}  // namespace

Value parse_json(std::string_view json, Budget& budget, std::int64_t levels_per_depth) {
  TreeBuilder builder(budget, levels_per_depth);
  Json::sax_parse(json, &builder);
  return builder.take();
}

std::string json_string(std::string_view utf8) {
  try {
    return Json(utf8).dump();
  } catch (const Json::type_error&) {
    unsupported("safetensors files cannot hold the string {}, which is not UTF-8", quote(utf8));
  }
}

}  // namespace ndloom::io
