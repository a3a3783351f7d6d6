#pragma once

#include <string>

#include "gpu/queue.h"
#include "gpu/source.h"
#include "kernel/program.h"

namespace ndloom::gpu {

/// Splits a fused program into its structure, which becomes source, and its sizes, addresses and
/// scalars, which become arguments and so never cause a recompile.
class Generator {
 public:
  /// Adds the program's arguments to `launch`, after any words that the caller has put there.
  Generator(const kernel::Program& program, Launch& launch);

  /// Equal for programs that give the same source.
  const std::string& key() const { return key_; }

  /// The pieces of a kernel. `INDEX` is a type that holds any position.
  std::string parameters() const;
  std::string declarations(Functions& functions) const;
  /// Runs the program at `position` for each `u` below `UNROLL` for which `guard` holds, then
  /// `tail`, which can name the values as `v0`, `v1`, ... All loads come before any store.
  std::string unrolled(Functions& functions, std::string_view guard, std::string_view position,
                       std::string_view tail) const;

  /// Statements that split the variable `position` into `{prefix}0`, `{prefix}1`, ..., given
  /// `rank` lengths from the word `lengths` on.
  static std::string coordinates(std::string_view prefix, std::string_view position,
                                 std::size_t rank, std::size_t lengths);
  /// The offset at the word `first`, plus those coordinates times the strides that follow it.
  static std::string strided_offset(std::string_view prefix, std::size_t rank, std::size_t first);

 private:
  enum class Pattern : char { Contiguous = 'c', Uniform = 'u', Strided = 's' };
  struct Place {
    Pattern pattern;
    std::size_t word;
  };

  Place add_access(const kernel::Access& access, Launch& launch);
  std::string offset(const Place& place) const;
  std::string load(std::size_t input) const;
  std::string statement(Functions& functions, std::size_t step) const;

  const kernel::Program& program_;
  std::string key_;
  bool wide_;
  std::size_t lengths_word_;
  std::size_t constants_word_ = 0;
  SmallVector<Place, 8> inputs_;
  SmallVector<Place, 4> outputs_;
};

}  // namespace ndloom::gpu
