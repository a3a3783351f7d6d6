#include "kernel/primitive.h"

#include <utility>

namespace ndloom::kernel {
namespace {

std::int64_t bytes_of(Arrays arrays) {
  std::int64_t bytes = 0;
  for (const Array* array : arrays) {
    bytes += distinct_positions(array->shape, array->strides) * itemsize(array->dtype);
  }
  return bytes;
}

}  // namespace

std::int64_t distinct_positions(const Shape& shape, const Strides& strides) {
  std::int64_t count = 1;
  for (std::size_t axis = 0; axis < shape.size(); ++axis) {
    if (strides[axis] != 0) count *= shape[axis];
  }
  return count;
}

Summary summarise_whole(std::string operation, const Operands& operands, const Dims& lengths) {
  const Array& first = operands.inputs.empty() ? operands.output() : operands.input();
  return {std::move(operation), first.dtype, lengths, bytes_of(operands.inputs),
          bytes_of(operands.outputs)};
}

Device Primitive::device() const {
  const Device own = output().device();
  return own.is_cpu() && !inputs.empty() ? input().device() : own;
}

std::int64_t Primitive::work() const {
  const Device own = output().device();
  const bool crosses = !inputs.empty() && input().device() != own;
  return own.is_cpu() || crosses ? kind_->work(description_, *this) : 0;
}

std::shared_ptr<const Primitive> Primitive::keep() const {
  struct Kept {
    explicit Kept(const Primitive& borrowed)
        : primitive(borrowed), description(borrowed.kind_->copy(borrowed.description_)) {
      for (const Arrays listed : {borrowed.inputs, borrowed.outputs}) {
        for (const Array* array : listed) arrays.push_back(*array);
      }
      for (const Array& array : arrays) pointers.push_back(&array);
      const Arrays all(pointers.data(), pointers.size());
      primitive.inputs = all.first(borrowed.inputs.size());
      primitive.outputs = all.last(borrowed.outputs.size());
      primitive.description_ = description.get();
    }

    Primitive primitive;
    std::shared_ptr<const void> description;
    SmallVector<Array, 3> arrays;
    SmallVector<const Array*, 3> pointers;
  };
  const auto kept = std::make_shared<const Kept>(*this);
  return {kept, &kept->primitive};
}

}  // namespace ndloom::kernel
