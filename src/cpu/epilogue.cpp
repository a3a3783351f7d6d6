#include "cpu/epilogue.h"

#include <algorithm>
#include <utility>

#include "cpu/machine.h"

namespace ndloom::cpu {
namespace {

/// Broadcast rows at least this long are read in place, one at a time; shorter ones are gathered.
constexpr std::int64_t kLongTileRun = 96;

}  // namespace

Epilogue::Epilogue(const kernel::Operands& operands) {
  if (operands.epilogue != nullptr) routine_ = std::make_unique<Routine>(*operands.epilogue);
}

Epilogue::~Epilogue() = default;

void Epilogue::finish(std::int64_t start, std::int64_t length, std::int64_t rows,
                      std::int64_t pitch) const {
  if (routine_ == nullptr) return;
  if (pitch == length) length *= std::exchange(rows, 1);
  const std::int64_t shortest = routine_->run_length();
  const std::int64_t run = shortest >= kLongTileRun ? shortest : routine_->program().size;
  Machine machine(*routine_);
  for (std::int64_t row = 0; row < rows; ++row, start += pitch) {
    for (std::int64_t at = start; at < start + length;) {
      const std::int64_t count = std::min({kBlock, start + length - at, run - at % run});
      machine.run(at, count);
      at += count;
    }
  }
}

}  // namespace ndloom::cpu
