#include "cpu/epilogue.h"

#include "cpu/machine.h"

namespace ndloom::cpu {

Epilogue::Epilogue(const kernel::Operands& operands) {
  if (operands.epilogue != nullptr) routine_ = std::make_unique<Routine>(*operands.epilogue);
}

Epilogue::~Epilogue() = default;

void Epilogue::finish(std::int64_t start, std::int64_t length, std::int64_t rows,
                      std::int64_t pitch) const {
  if (routine_ != nullptr) Machine(*routine_).run_rows(start, length, rows, pitch);
}

}  // namespace ndloom::cpu
