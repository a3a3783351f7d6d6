#include "io/containers/pickle/calls.h"

#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::pickle {
namespace {

/// Empty, or with the items of the one argument: a dictionary, a list of pairs or a sequence.
Object container(Value empty, const Object& call, Budget& budget) {
  Object made{.kind = Object::Kind::Container, .value = std::move(empty)};
  if (call.items.empty()) return made;
  const Object& source = call.at(0);
  budget.claim_bytes(std::ssize(source.items) * 2 * sizeof(void*));
  if (!made.is_dict()) {
    made.items = source.elements();
  } else if (source.is_dict()) {
    made.items = source.items;
  } else {
    for (const Object* pair : source.elements()) {
      made.items.insert(made.items.end(), {&pair->at(0), &pair->at(1)});
    }
  }
  return made;
}

/// Before protocol 3, bytes are written as Latin-1 text.
Object byte_string(const Object& call, Budget& budget) {
  Bytes bytes{.is_bytearray = call.calls(Name::ByteArray)};
  if (call.items.size() == 1) {
    budget.claim_bytes(std::ssize(call.at(0).bytes()));
    bytes.data = call.at(0).bytes();
  } else if (!call.items.empty()) {
    const auto* string = call.at(0).value.get_if<std::string>();
    const std::string encoding = call.at(1).word();
    if (string == nullptr || (encoding != "latin1" && encoding != "latin-1")) {
      call.at(0).reject_as("Latin-1 text");
    }
    budget.claim_bytes(std::ssize(*string));
    bytes.data = utf8_to_latin1(*string);
  }
  return {.value = std::move(bytes)};
}

double real_number(const Object& object) {
  const auto* found = object.value.get_if<double>();
  return found != nullptr ? *found : static_cast<double>(object.integer());
}

}  // namespace

Object describe_call(const Object& callable, const std::vector<const Object*>& arguments,
                     Budget& budget) {
  constexpr std::size_t kMostArguments = 8;
  if (callable.kind != Object::Kind::Global) callable.reject_as("a class or function");
  if (arguments.size() > kMostArguments) corrupt("a call has {} arguments", arguments.size());
  Object call{.kind = Object::Kind::Call, .global = callable.global, .items = arguments};
  switch (call.global.name) {
    case Name::OrderedDict: return container(Dict{.kind = Dict::Kind::OrderedDict}, call, budget);
    case Name::Counter: return container(Dict{.kind = Dict::Kind::Counter}, call, budget);
    case Name::Set: return container(Sequence{.kind = Sequence::Kind::Set}, call, budget);
    case Name::Size: return container(Sequence{.kind = Sequence::Kind::Size}, call, budget);
    case Name::FrozenSet:
      return container(Sequence{.kind = Sequence::Kind::FrozenSet}, call, budget);
    case Name::Bytes:
    case Name::ByteArray:
    case Name::Encode: return byte_string(call, budget);
    case Name::Complex:
      return {.value = std::complex(real_number(call.at(0)), real_number(call.at(1)))};
    case Name::Reconstructor:
      // Protocols 0 and 1 make an empty instance this way.
      call.global = call.at(0).named(Name::MXNetArray);
      return call;
    default: return call;
  }
}

}  // namespace ndloom::io::pickle
