#include "ndloom/io/value.h"

#include <algorithm>
#include <array>
#include <cstring>

#include "core/fail.h"
#include "io/support/encoding.h"

namespace ndloom::io {
namespace {

/// As in Python, the last of several equal keys counts.
template <class Stored, class Key>
const Value* find(const Dict& dictionary, const Key& key) {
  const auto& items = dictionary.items;
  const auto found = std::find_if(items.rbegin(), items.rend(), [&](const Item& item) {
    const auto* stored = item.key.get_if<Stored>();
    return stored != nullptr && *stored == key;
  });
  return found == items.rend() ? nullptr : &found->value;
}

}  // namespace

Value::Value() = default;
Value::Value(Variant content) : content_(std::move(content)) {}
Value::Value(std::complex<double> number) : content_(number) {}
Value::Value(BigInteger number) : content_(std::move(number)) {}
Value::Value(const char* text) : content_(std::string(text)) {}
Value::Value(std::string text) : content_(std::move(text)) {}
Value::Value(Bytes bytes) : content_(std::move(bytes)) {}
Value::Value(DType dtype) : content_(dtype) {}
Value::Value(DeviceName device) : content_(std::move(device)) {}
Value::Value(Tensor tensor) : content_(SavedTensor{std::move(tensor)}) {}
Value::Value(SavedTensor tensor) : content_(std::move(tensor)) {}
Value::Value(Sequence sequence) : content_(std::move(sequence)) {}
Value::Value(Dict dict) : content_(std::move(dict)) {}

Value::Variant Value::from_scalar(const Scalar& number) {
  if (number.kind() == DTypeKind::Bool) return number.to<bool>();
  if (number.kind() == DTypeKind::Float) return number.to<double>();
  if (number.fits(DType::Int64)) return number.to<std::int64_t>();
  BigInteger big;
  append(big.bytes, number.to<std::uint64_t>());
  big.bytes += '\0';
  return big;
}

const Value& Value::operator[](std::string_view key) const {
  const Value* found = find<std::string>(as<Dict>(), key);
  if (found == nullptr) fail(ErrorKind::Index, "value: there is no key {}", quote(key));
  return *found;
}

const Value& Value::operator[](std::int64_t index) const {
  if (const auto* dictionary = get_if<Dict>()) {
    const Value* found = find<std::int64_t>(*dictionary, index);
    if (found == nullptr) fail(ErrorKind::Index, "value: there is no key {}", index);
    return *found;
  }
  const std::vector<Value>& items = as<Sequence>().items;
  if (index < 0 || index >= std::ssize(items)) {
    fail(ErrorKind::Index, "value: there is no item {} among {}", index, items.size());
  }
  return items[index];
}

bool Value::contains(std::string_view key) const {
  return find<std::string>(as<Dict>(), key) != nullptr;
}
bool Value::contains(std::int64_t key) const {
  return find<std::int64_t>(as<Dict>(), key) != nullptr;
}

std::size_t Value::size() const {
  const auto* dictionary = get_if<Dict>();
  return dictionary != nullptr ? dictionary->items.size() : as<Sequence>().items.size();
}
ValueIterator Value::begin() const { return {*this, 0}; }
ValueIterator Value::end() const { return {*this, size()}; }

const Member& ValueIterator::operator*() const {
  if (const auto* dictionary = container_->get_if<Dict>()) {
    const Item& item = dictionary->items[place_];
    return current_.emplace(Member{item.key, item.value});
  }
  return current_.emplace(Member{place_, container_->as<Sequence>().items[place_]});
}

Scalar Value::number(bool is_integer) const {
  if (const auto* real = get_if<double>(); real != nullptr && !is_integer) return *real;
  const auto* big = get_if<BigInteger>();
  if (big == nullptr) return as<std::int64_t>();
  std::uint64_t bits = 0;
  if (big->bytes.size() <= sizeof bits ||
      big->bytes.find_first_not_of('\0', sizeof bits) != std::string::npos) {
    fail(ErrorKind::Overflow, "value: the integer does not fit in 64 bits");
  }
  std::memcpy(&bits, big->bytes.data(), sizeof bits);
  return bits;
}

std::string_view Value::type_name() const {
  constexpr std::array kSequences{"list", "tuple", "set", "frozenset", "Size"};
  constexpr std::array kDicts{"dict", "OrderedDict", "Counter", "record"};
  constexpr std::array kOthers{"None", "bool",  "int",   "big int", "float", "complex",
                               "str",  "bytes", "dtype", "device",  "tensor"};
  if (const auto* sequence = get_if<Sequence>()) {
    return kSequences[static_cast<std::size_t>(sequence->kind)];
  }
  if (const auto* dictionary = get_if<Dict>()) {
    return kDicts[static_cast<std::size_t>(dictionary->kind)];
  }
  return kOthers[content_.index()];
}

void Value::fail_as(Variant wanted) const {
  fail(ErrorKind::Value, "value: expected {}, but found {}", Value(std::move(wanted)).type_name(),
       type_name());
}

Value list(std::vector<Value> items) { return Sequence{std::move(items)}; }
Value dict(std::vector<Item> items) { return Dict{std::move(items)}; }

}  // namespace ndloom::io
