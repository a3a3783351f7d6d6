#include "io/containers/pickle/machine.h"

#include <bit>
#include <map>

#include "io/containers/pickle/calls.h"
#include "io/containers/pickle/literals.h"
#include "io/containers/pickle/opcodes.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"

namespace ndloom::io::pickle {
namespace {

using Kind = Object::Kind;
using Objects = std::vector<const Object*>;

/// The most memory that an opcode takes, apart from a new object: one entry of the memo.
constexpr std::int64_t kBytesPerOpcode = 48;
constexpr int kNewestProtocol = 5;

class Machine {
 public:
  Machine(Cursor& cursor, Budget& budget, std::deque<Object>& objects)
      : cursor_(cursor), budget_(budget), objects_(objects) {}

  const Object& run() {
    for (auto opcode = number<Opcode>(); opcode != Opcode::Stop; opcode = number<Opcode>()) {
      budget_.claim_bytes(kBytesPerOpcode);
      if (!arrange(opcode) && !make_literal(opcode) && !make_container(opcode) &&
          !make_object(opcode)) {
        corrupt("its pickle has the unknown opcode {:#04x} at byte {}", static_cast<int>(opcode),
                cursor_.position() - 1);
      }
    }
    const Object& result = pop();
    // Damage that drops a part of the tree leaves that part behind.
    if (!stack_.empty() || !marks_.empty()) corrupt("its pickle stops before it is complete");
    return result;
  }

 private:
  /// Each of these four returns whether the opcode was one of its own.
  bool arrange(Opcode opcode) {
    switch (opcode) {
      case Opcode::Protocol: check_protocol(number<std::uint8_t>()); break;
      case Opcode::Frame: cursor_.require(number<std::int64_t>()); break;
      case Opcode::Mark: marks_.push_back(stack_.size()); break;
      case Opcode::Pop: pop_one_or_mark(); break;
      case Opcode::PopMark: pop_to_mark(); break;
      case Opcode::Duplicate: stack_.push_back(&top()); break;
      case Opcode::PutLine: remember(index_line()); break;
      case Opcode::Put1: remember(number<std::uint8_t>()); break;
      case Opcode::Put4: remember(number<std::uint32_t>()); break;
      case Opcode::Memoize: remember(memo_.size()); break;
      case Opcode::GetLine: recall(index_line()); break;
      case Opcode::Get1: recall(number<std::uint8_t>()); break;
      case Opcode::Get4: recall(number<std::uint32_t>()); break;
      default: return false;
    }
    return true;
  }

  bool make_literal(Opcode opcode) {
    switch (opcode) {
      case Opcode::None: push_value({}); break;
      case Opcode::True: push_value(true); break;
      case Opcode::False: push_value(false); break;
      case Opcode::IntLine:
      case Opcode::LongLine: push_value(integer_from_line(line())); break;
      case Opcode::Int1: push_value(number<std::uint8_t>()); break;
      case Opcode::Int2: push_value(number<std::uint16_t>()); break;
      case Opcode::Int4: push_value(number<std::int32_t>()); break;
      case Opcode::Long1: push_value(integer_from_bytes(counted<std::uint8_t>())); break;
      case Opcode::Long4: push_value(integer_from_bytes(counted<std::uint32_t>())); break;
      case Opcode::FloatLine: push_value(float_from_line(line())); break;
      case Opcode::Float8:
        push_value(std::bit_cast<double>(__builtin_bswap64(number<std::uint64_t>())));
        break;
      case Opcode::OldStringLine: push_old_string(bytes_from_line(line())); break;
      case Opcode::OldString1: push_old_string(counted<std::uint8_t>()); break;
      case Opcode::OldString4: push_old_string(counted<std::uint32_t>()); break;
      case Opcode::StringLine: push_value(string_from_line(line())); break;
      case Opcode::String1: push_value(checked_utf8(counted<std::uint8_t>())); break;
      case Opcode::String4: push_value(checked_utf8(counted<std::uint32_t>())); break;
      case Opcode::String8: push_value(checked_utf8(counted<std::int64_t>())); break;
      case Opcode::Bytes1: push_value(Bytes{counted<std::uint8_t>()}); break;
      case Opcode::Bytes4: push_value(Bytes{counted<std::uint32_t>()}); break;
      case Opcode::Bytes8: push_value(Bytes{counted<std::int64_t>()}); break;
      case Opcode::ByteArray8: push_value(Bytes{counted<std::int64_t>(), true}); break;
      case Opcode::OutOfBandBuffer: unsupported("the pickle's data was kept outside the file");
      default: return false;
    }
    return true;
  }

  bool make_container(Opcode opcode) {
    using As = Sequence::Kind;
    switch (opcode) {
      case Opcode::EmptyList: push_sequence(As::List, {}); break;
      case Opcode::List: push_sequence(As::List, pop_to_mark()); break;
      case Opcode::Append: extend(As::List, pop(1)); break;
      case Opcode::Appends: extend(As::List, pop_to_mark()); break;
      case Opcode::EmptyTuple: push_sequence(As::Tuple, {}); break;
      case Opcode::Tuple: push_sequence(As::Tuple, pop_to_mark()); break;
      case Opcode::Tuple1: push_sequence(As::Tuple, pop(1)); break;
      case Opcode::Tuple2: push_sequence(As::Tuple, pop(2)); break;
      case Opcode::Tuple3: push_sequence(As::Tuple, pop(3)); break;
      case Opcode::EmptySet: push_sequence(As::Set, {}); break;
      case Opcode::AddItems: extend(As::Set, pop_to_mark()); break;
      case Opcode::FrozenSet: push_sequence(As::FrozenSet, pop_to_mark()); break;
      case Opcode::EmptyDict: push_dict({}); break;
      case Opcode::Dict: push_dict(pop_to_mark()); break;
      case Opcode::SetItem: set_items(pop(2)); break;
      case Opcode::SetItems: set_items(pop_to_mark()); break;
      default: return false;
    }
    return true;
  }

  bool make_object(Opcode opcode) {
    switch (opcode) {
      case Opcode::Global: push(global_lines()); break;
      case Opcode::StackGlobal: push(stack_global(pop(2))); break;
      case Opcode::Reduce:
      case Opcode::NewObject: {
        const Objects& arguments = pop().elements();
        push(describe_call(pop(), arguments, opcode == Opcode::NewObject, budget_));
        break;
      }
      case Opcode::NewObjectWithKeywords:
        push({.kind = Kind::Call, .global = look_up("copyreg", "__newobj_ex__"), .items = pop(3)});
        break;
      case Opcode::Instance: {
        const Object callable = global_lines();
        push_old_instance(add(callable), pop_to_mark());
        break;
      }
      case Opcode::StackInstance: {
        const Objects parts = pop_to_mark();
        if (parts.empty()) corrupt("its pickle has an instance of no class");
        push_old_instance(*parts[0], {parts.begin() + 1, parts.end()});
        break;
      }
      case Opcode::Build: set_state(pop()); break;
      case Opcode::PersistentIdLine: push_old_string(line()); [[fallthrough]];
      case Opcode::PersistentId: push(persistent(pop())); break;
      default: return false;
    }
    return true;
  }

  template <class T>
  T number() {
    return cursor_.number<T>();
  }

  template <class Length>
  std::string counted() {
    return cursor_.bytes(number<Length>());
  }

  std::string line() {
    std::string characters;
    for (char next = number<char>(); next != '\n'; next = number<char>()) characters += next;
    return characters;
  }

  std::uint64_t index_line() { return Object{.value = integer_from_line(line())}.integer(); }

  Object global_lines() {
    const std::string module = line();
    return {.kind = Kind::Global, .global = look_up(module, line())};
  }

  static Object stack_global(const Objects& parts) {
    const auto* module = parts[0]->value.get_if<std::string>();
    const auto* name = parts[1]->value.get_if<std::string>();
    if (module == nullptr || name == nullptr) corrupt("its pickle names a class by a non-string");
    return {.kind = Kind::Global, .global = look_up(*module, *name)};
  }

  /// PyTorch's older formats keep the source of a module's class in an id, which stands for it.
  static Object persistent(const Object& id) {
    if (id.is_sequence(Sequence::Kind::Tuple) && id.items.size() > 1) {
      const std::string* tag = id.at(0).characters();
      const Object& of = id.at(tag != nullptr && *tag == "module" ? 1 : 0);
      if (of.kind == Kind::Global) return of;
    }
    return {.kind = Kind::PersistentId, .items = {&id}};
  }

  static void check_protocol(int protocol) {
    if (protocol > kNewestProtocol) corrupt("its pickle has the unknown protocol {}", protocol);
  }

  Object& add(Object object) {
    budget_.check_values(std::ssize(objects_) + 1);
    budget_.claim_bytes(sizeof(Object));
    if (object.kind == Kind::Global) {
      budget_.claim_bytes(sizeof(Spelling) + 2 * object.global.spelling->full.size());
    }
    return objects_.emplace_back(std::move(object));
  }

  void push(Object object) { stack_.push_back(&add(std::move(object))); }

  /// Python 2's classes are called only if there are arguments.
  void push_old_instance(const Object& of, const Objects& arguments) {
    push(describe_call(of, arguments, arguments.empty(), budget_));
  }

  void push_value(Value value) { push({.value = std::move(value)}); }

  void push_old_string(std::string bytes) {
    push({.kind = Kind::OldString, .value = Bytes{std::move(bytes)}});
  }

  void push_sequence(Sequence::Kind kind, Objects items) {
    push({.kind = Kind::Container, .value = Sequence{.kind = kind}, .items = std::move(items)});
  }

  void push_dict(const Objects& items) {
    push({.kind = Kind::Container, .value = Dict()});
    set_items(items);
  }

  std::size_t above_mark() const { return stack_.size() - (marks_.empty() ? 0 : marks_.back()); }

  void require(std::size_t count) const {
    if (above_mark() >= count) return;
    corrupt("an opcode before byte {} of its pickle lacks operands", cursor_.position());
  }

  Object& top() {
    require(1);
    return *stack_.back();
  }

  const Object& pop() {
    const Object& object = top();
    stack_.pop_back();
    return object;
  }

  Objects pop(std::size_t count) {
    require(count);
    Objects popped(stack_.end() - count, stack_.end());
    stack_.resize(stack_.size() - count);
    return popped;
  }

  Objects pop_to_mark() {
    if (marks_.empty()) corrupt("its pickle lacks a mark before byte {}", cursor_.position());
    Objects popped = pop(above_mark());
    marks_.pop_back();
    return popped;
  }

  void pop_one_or_mark() { above_mark() == 0 ? pop_to_mark() : pop(1); }

  void remember(std::uint64_t index) { memo_[index] = &top(); }

  void recall(std::uint64_t index) {
    const auto found = memo_.find(index);
    if (found == memo_.end()) corrupt("its pickle refers to object {}, which it lacks", index);
    stack_.push_back(found->second);
  }

  /// The top object; or for an unknown one, the container that its `part` points to.
  Object& top_container(Object* Object::* part, Value empty) {
    Object& object = top();
    if (!object.calls(Name::Unknown)) return object;
    if (object.*part == nullptr) {
      object.*part = &add({.kind = Kind::Container, .value = std::move(empty)});
    }
    return *(object.*part);
  }

  void extend(Sequence::Kind kind, const Objects& items) {
    Object& sequence = top_container(&Object::appended, Sequence());
    if (!sequence.is_sequence(kind)) sequence.reject_as("a list or set");
    sequence.items.insert(sequence.items.end(), items.begin(), items.end());
  }

  void set_items(const Objects& items) {
    Object& dictionary = top_container(&Object::entries, Dict());
    if (!dictionary.is_dict()) dictionary.reject_as("a dictionary");
    if (items.size() % 2 != 0) corrupt("its pickle has a key with no value");
    dictionary.items.insert(dictionary.items.end(), items.begin(), items.end());
  }

  void set_state(const Object& state) {
    Object& object = top();
    const bool takes_state = object.calls(Name::Unknown) || object.calls(Name::NumpyDType) ||
                             object.calls(Name::NumpyReconstruct) ||
                             object.calls(Name::MXNetArray) || object.calls(Name::ParameterClass) ||
                             (object.is_dict() && state.is_dict());
    if (!takes_state) object.reject_as("an object with a state");
    object.state = &state;
  }

  Cursor& cursor_;
  Budget& budget_;
  std::deque<Object>& objects_;
  std::vector<Object*> stack_;
  std::vector<std::size_t> marks_;
  std::map<std::uint64_t, Object*> memo_;
};

}  // namespace

const Object& interpret(Cursor& cursor, Budget& budget, std::deque<Object>& objects) {
  return Machine(cursor, budget, objects).run();
}

}  // namespace ndloom::io::pickle
