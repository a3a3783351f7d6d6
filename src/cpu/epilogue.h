#pragma once

#include <cstdint>
#include <memory>

#include "kernel/primitive.h"

namespace ndloom::cpu {

class Routine;

/// The elementwise work that follows a primitive, run on each tile of its first output while that
/// is in cache. A kernel whose description sets `kFinishesTiles` makes one for the call, and gives
/// it each element exactly once, from any thread, when it will neither read nor write that again.
class Epilogue {
 public:
  explicit Epilogue(const kernel::Operands& operands);
  Epilogue(const Epilogue&) = delete;
  Epilogue& operator=(const Epilogue&) = delete;
  ~Epilogue();

  explicit operator bool() const { return routine_ != nullptr; }
  /// Finishes `rows` runs of `length` adjacent elements, `pitch` apart, from the element offset
  /// `start` in the output's storage. Runs of a few hundred repay the cost of starting each. It
  /// uses only the `Registers` scratch, and does nothing where no work follows.
  void finish(std::int64_t start, std::int64_t length, std::int64_t rows = 1,
              std::int64_t pitch = 0) const;

 private:
  std::unique_ptr<const Routine> routine_;
};

}  // namespace ndloom::cpu
