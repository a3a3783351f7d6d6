#pragma once

#include "cpu/machine.h"
#include "kernel/operation.h"
#include "kernel/series.h"

// The ways that the CPU runs programs, each spread over the thread pool when it is large.
namespace ndloom::cpu {

/// Runs a small elementwise operation whose dtypes need no converting; false for any other.
bool apply_directly(const kernel::Operation& operation);
void run_program(const kernel::Program& program);
void run_series(const kernel::Series& series);
void run_elementwise(const Routine& routine);
void run_reduction(const Routine& routine, const kernel::ReducedOutput& reduced);
/// A small reduction of a row-major array needs no program. Returns false for the others.
bool reduce_directly(const kernel::Operation& operation);

}  // namespace ndloom::cpu
