#include "engine/instruction.h"

#include <algorithm>

namespace ndloom::engine {

Instruction::Instruction(const kernel::Operation& source, InstructionSet own_bit)
    : bit(own_bit), operation_(source), out_(*source.out) {
  operation_.out = &out_;
  if (source.reduction != nullptr) {
    reduction_ = *source.reduction;
    operation_.reduction = &reduction_;
  }
  for (std::size_t i = 0; i < source.arity(); ++i) {
    if (source.arguments[i].array == nullptr) continue;
    arrays_[i] = *source.arguments[i].array;
    operation_.arguments[i].array = &arrays_[i];
    if (arrays_[i].storage != nullptr) inputs_.push_back(arrays_[i].storage);
  }
  for (Storage* input : inputs_) {
    input->pin();
    input->begin(Storage::kWindowRead);
  }
  out().pin();
  out().begin(Storage::kWindowWrite);
}

Instruction::~Instruction() {
  for (Storage* input : inputs_) {
    input->end(Storage::kWindowRead);
    input->unpin();
  }
  out().end(Storage::kWindowWrite);
  out().unpin();
}

bool Instruction::reads(const Storage* storage) const {
  return std::ranges::find(inputs_, storage) != inputs_.end();
}

bool Instruction::fills_storage() const {
  return operation_.op == kernel::Op::Positive && operation_.arguments[0].array == nullptr &&
         operation_.arguments[0].dtype() == out_.dtype && operation_.dtype == out_.dtype &&
         static_cast<std::size_t>(out_.size * itemsize(out_.dtype)) == out().bytes();
}

void Instruction::relate_to(const Instruction& earlier) {
  const auto meets = [&](const Instruction& writer, const Array& touched) {
    if (touched.storage != &writer.out() || !may_overlap(touched, writer.out_)) return false;
    follows |= earlier.bit;
    if (writer.operation_.reduction != nullptr || !same_elements(touched, writer.out_)) {
      clashes |= earlier.bit;
    }
    return true;
  };
  meets(earlier, out_);
  for (std::size_t i = 0; i < kernel::kMaxArity; ++i) {
    if (meets(earlier, arrays_[i])) reads_from |= earlier.bit;
    if (meets(*this, earlier.arrays_[i])) overwrites |= earlier.bit;
  }
}

}  // namespace ndloom::engine
