#include "io/containers/pickle/calls.h"

#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/record.h"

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

/// Before protocol 4, a class within a class is written as an attribute of the outer one.
Object with_inner_name_resolved(Object call, Budget& budget) {
  const std::string& called = call.global.spelling->full;
  if ((called != "builtins.getattr" && called != "__builtin__.getattr") || call.is_allocation ||
      call.items.size() != 2 || call.at(0).kind != Object::Kind::Global ||
      call.at(1).characters() == nullptr) {
    return call;
  }
  Spelling inner = *call.at(0).global.spelling;
  budget.claim_bytes(std::ssize(inner.full) * 2 + std::ssize(*call.at(1).characters()));
  inner.full += '.' + *call.at(1).characters();
  if (!is_class_name(inner.full)) return call;
  return {.kind = Object::Kind::Global,
          .global = {.spelling = std::make_shared<const Spelling>(std::move(inner))}};
}

/// Protocols 0 and 1 make an instance from its class, a built-in base, and that base's value.
Object reconstructed(Object call) {
  const Object& of = call.at(0);
  if (!of.is_named(Name::Unknown)) {
    call.global = of.named(Name::MXNetArray);
  } else if (call.at(1).is_named(Name::Object)) {
    return {.kind = Object::Kind::Call, .is_allocation = true, .global = of.global};
  } else {
    call.global.name = Name::Unknown;
  }
  return call;
}

Object annotated(const Object& container, Budget& budget) {
  if (container.kind != Object::Kind::Container) container.reject_as("a container");
  budget.claim_bytes(std::ssize(container.items) * sizeof(void*));
  return container;
}

}  // namespace

Object describe_call(const Object& callable, std::vector<const Object*> arguments,
                     bool is_allocation, Budget& budget) {
  constexpr std::size_t kMostArguments = 8;
  budget.claim_bytes(std::ssize(arguments) * sizeof(void*));
  Object call{.kind = Object::Kind::Call,
              .is_allocation = is_allocation,
              .global = callable.global,
              .items = std::move(arguments)};
  if (callable.calls(Name::Unknown)) {
    // What has no name is given to the function of Python's that does the same.
    call.global = is_allocation ? look_up("copyreg", "__newobj__") : look_up("operator", "call");
    call.is_allocation = false;
    call.items.insert(call.items.begin(), &callable);
    return call;
  }
  if (callable.kind != Object::Kind::Global) callable.reject_as("a class or function");
  if (call.calls(Name::Unknown)) return with_inner_name_resolved(std::move(call), budget);
  if (call.items.size() > kMostArguments) corrupt("a call has {} arguments", call.items.size());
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
    case Name::Reconstructor: return reconstructed(std::move(call));
    case Name::Annotate: return annotated(call.at(0), budget);
    default: return call;
  }
}

}  // namespace ndloom::io::pickle
