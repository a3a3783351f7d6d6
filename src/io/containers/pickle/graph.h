#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "io/containers/pickle/names.h"
#include "io/stream/source.h"
#include "io/support/budget.h"

namespace ndloom::io::pickle {

/// Something that a pickle made. Objects may share others, and may form cycles. The accessors
/// reject the file unless the object is what they ask for.
struct Object {
  enum class Kind : std::uint8_t {
    /// `value` is all there is.
    Plain,
    /// Python 2's string, which may be text or data. `value` holds its bytes.
    OldString,
    /// `value` is an empty container of the right kind. A dictionary's keys and values alternate.
    Container,
    Global,
    /// `global`, called with `items`. It is only a description: nothing has run.
    Call,
    /// Stands for something outside the pickle, which its one item identifies.
    PersistentId,
  };

  Kind kind = Kind::Plain;
  /// Whether a call only allocates an instance of its class.
  bool is_allocation = false;
  Global global;
  Value value;
  std::vector<const Object*> items;
  /// What the `Build` opcode gave it.
  const Object* state = nullptr;
  /// A call to an unknown name may be filled as a list or a dictionary is; these hold the items.
  Object* appended = nullptr;
  Object* entries = nullptr;

  bool is_none() const { return kind == Kind::Plain && value.is_none(); }
  bool is_dict() const { return value.get_if<Dict>() != nullptr; }
  bool is_sequence(Sequence::Kind wanted) const;
  bool calls(Name name) const { return kind == Kind::Call && global.name == name; }
  bool is_named(Name name) const { return kind == Kind::Global && global.name == name; }
  /// The text of a string of either Python, or null.
  const std::string* characters() const;

  bool flag() const;
  std::int64_t integer() const;
  /// A key, a device or the like. It is short, so that repeating it costs little.
  std::string word() const;
  std::string_view bytes() const;
  const Global& named(Name name) const;
  /// A tuple or list.
  const std::vector<const Object*>& elements() const;
  Dims dims() const;
  /// An element, or an argument of a call.
  const Object& at(std::size_t index) const;
  /// A dictionary's value, or null.
  const Object* find(std::string_view key) const;

  [[noreturn]] void reject_as(std::string_view wanted) const;
};

/// The objects of one pickle, which it reads up to and including its `Stop`.
class Graph {
 public:
  Graph(Cursor& cursor, Budget& budget);
  Graph(const Graph&) = delete;
  Graph& operator=(const Graph&) = delete;
  ~Graph() = default;

  const Object& root() const { return *root_; }
  std::vector<const Object*> persistent_ids() const;
  /// The names that are not on the list, whether or not the root leads to them.
  std::vector<const Object*> unknown_names() const;

 private:
  std::deque<Object> objects_;
  const Object* root_;
};

}  // namespace ndloom::io::pickle
