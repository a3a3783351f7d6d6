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
    if (arrays_[i].storage != nullptr) inputs_.push_back(&arrays_[i]);
  }
  outputs_.push_back(&out_);
  begin_uses();
}

Instruction::Instruction(const kernel::Primitive& source, InstructionSet own_bit)
    : bit(own_bit), primitive_(source.keep()) {
  for (const Array* input : primitive_->inputs) inputs_.push_back(input);
  for (const Array* output : primitive_->outputs) outputs_.push_back(output);
  begin_uses();
}

void Instruction::begin_uses() const {
  for (const Array* input : inputs_) input->storage->begin_use(Storage::kWindowRead);
  for (const Array* output : outputs_) output->storage->begin_use(Storage::kWindowWrite);
}

Instruction::~Instruction() {
  for (const Array* input : inputs_) input->storage->end_use(Storage::kWindowRead);
  for (const Array* output : outputs_) output->storage->end_use(Storage::kWindowWrite);
}

bool Instruction::reads(const Storage* storage) const {
  return std::ranges::find(inputs_, storage, &Array::storage) != inputs_.end();
}

bool Instruction::writes(const Storage* storage) const {
  return std::ranges::find(outputs_, storage, &Array::storage) != outputs_.end();
}

bool Instruction::has_handles() const {
  return std::ranges::any_of(outputs_,
                             [](const Array* out) { return out->storage->handles() > 0; });
}

bool Instruction::fills_storage() const {
  return primitive_ == nullptr && operation_.op == kernel::Op::Positive &&
         operation_.arguments[0].array == nullptr &&
         operation_.arguments[0].dtype() == out_.dtype && operation_.dtype == out_.dtype &&
         out().is_covered_by(out_.size, out_.dtype);
}

void Instruction::relate_to(const Instruction& earlier) {
  const auto meets = [&](const Instruction& writer, const Arrays& touched) {
    bool met = false;
    for (const Array* written : writer.outputs_) {
      for (const Array* array : touched) {
        if (array->storage != written->storage || !may_overlap(*array, *written)) continue;
        met = true;
        follows |= earlier.bit;
        if (!writer.is_elementwise() || !same_elements(*array, *written)) clashes |= earlier.bit;
      }
    }
    return met;
  };
  meets(earlier, outputs_);
  if (meets(earlier, inputs_)) reads_from |= earlier.bit;
  if (meets(*this, earlier.inputs_)) overwrites |= earlier.bit;
}

}  // namespace ndloom::engine
