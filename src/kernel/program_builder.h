#pragma once

#include "kernel/operation.h"
#include "kernel/program.h"

namespace ndloom::kernel {

/// Fuses operations over one shape, given in program order, into a program.
///
/// The caller ensures that whatever one of them writes, the others touch with exactly the same
/// elements or not at all, and that at most one is a reduction, whose result none of them reads.
class ProgramBuilder {
 public:
  ProgramBuilder(Program& program, const Shape& shape);

  /// Later operations see the result either way; `store` says whether memory does too.
  void add(const Operation& operation, bool store);
  /// Chooses the order of the axes.
  void finish();

 private:
  /// The value that an array's elements have at this point of the program.
  struct Known {
    const Array* array;
    Value value;
    int output;
  };

  Value append(const Step& step);
  Value read(const Argument& argument);
  Value cast(Value value, DType dtype);
  Value apply(const Operation& operation);
  void write(const Array& array, Value value, bool store);
  void reduce(const Operation& operation, Value value);
  Known* find(const Array& array);
  Access access_to(const Array& array) const;
  void reorder(const Dims& order, const SmallVector<Strides*, 8>& strides);
  void arrange_tiles(const SmallVector<Strides*, 8>& strides);

  Program& program_;
  SmallVector<Known, 8> known_;
  Dims reduction_order_;
};

}  // namespace ndloom::kernel
