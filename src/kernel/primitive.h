#pragma once

#include <concepts>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "core/array.h"

// The one kind of kernel call that is not an elementwise program.
namespace ndloom::kernel {

struct Program;

using Arrays = std::span<const Array* const>;

/// What a kernel reads and writes. It fills each output whole, unless that is an input too.
struct Operands {
  Arrays inputs;
  Arrays outputs;
  /// What the kernel runs on each finished tile of the first output, if it `FinishesTiles`. The
  /// program's positions are that output's element offsets.
  const Program* epilogue = nullptr;

  const Array& input(std::size_t index = 0) const { return *inputs[index]; }
  const Array& output(std::size_t index = 0) const { return *outputs[index]; }
};

/// How a profile and `explain` show a call.
struct Summary {
  std::string operation;
  DType dtype;
  Dims lengths;
  std::int64_t bytes_read;
  std::int64_t bytes_written;
};

/// The positions that differ in memory: a broadcast axis counts once.
std::int64_t distinct_positions(const Shape& shape, const Strides& strides);
/// A summary that counts each element of each operand once.
Summary summarise_whole(std::string operation, const Operands& operands, const Dims& lengths);

/// The settings of one kind of primitive, as plain data: the call may run after its tensors are
/// gone, or in a forked child. `work` is how many elementwise operations would keep a CPU as busy.
template <class T>
concept Description = std::copyable<T> && requires(const T& description, const Operands& operands) {
  { T::kName } -> std::convertible_to<std::string_view>;
  { description.work(operands) } -> std::same_as<std::int64_t>;
  { description.summary(operands) } -> std::same_as<Summary>;
};

/// Its CPU kernel takes an epilogue.
template <class T>
concept FinishesTiles = T::kFinishesTiles;

/// Stands for a type of description. There is one for each, so its address identifies that.
struct Kind {
  std::string_view name;
  bool finishes_tiles;
  std::int64_t (*work)(const void* description, const Operands& operands);
  Summary (*summary)(const void* description, const Operands& operands);
  std::shared_ptr<const void> (*copy)(const void* description);
};

template <Description T>
inline constexpr Kind kKindOf{T::kName, FinishesTiles<T>,
                              [](const void* own, const Operands& operands) {
                                return static_cast<const T*>(own)->work(operands);
                              },
                              [](const void* own, const Operands& operands) {
                                return static_cast<const T*>(own)->summary(operands);
                              },
                              [](const void* own) -> std::shared_ptr<const void> {
                                return std::make_shared<T>(*static_cast<const T*>(own));
                              }};

/// One checked call of any kind. It borrows its description and its arrays. No output is empty, and
/// none overlaps an input unless it is that input.
class Primitive : public Operands {
 public:
  template <Description T>
  Primitive(const T& description, const Operands& operands)
      : Operands(operands), kind_(&kKindOf<T>), description_(&description) {}

  const Kind& kind() const { return *kind_; }
  /// `T` must be of this kind.
  template <Description T>
  const T& description() const {
    return *static_cast<const T*>(description_);
  }

  /// Whose kernel runs it. That is a GPU if any operand is on one.
  Device device() const;
  /// How busy it keeps the thread that runs it. Handing a GPU its own work costs next to nothing.
  std::int64_t work() const;
  Summary summary() const { return kind_->summary(description_, *this); }
  /// A copy that owns what this one borrows, though not the storages.
  std::shared_ptr<const Primitive> keep() const;

 private:
  const Kind* kind_;
  const void* description_;
};

}  // namespace ndloom::kernel
