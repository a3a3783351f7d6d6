#pragma once

#include "cpu/machine.h"
#include "kernel/backend.h"

// The CPU backend's kinds of work, each spread over the thread pool when it is large.
namespace ndloom::cpu {

/// Runs a small elementwise operation whose dtypes need no converting; false for any other.
bool apply_directly(const kernel::Operation& operation);
void run_program(const kernel::Program& program);
void run_series(const kernel::Series& series);
void run_elementwise(const Routine& routine);
void run_reduction(const Routine& routine, const kernel::ReducedOutput& reduced);
/// A small reduction of a row-major array needs no program. Returns false for the others.
bool reduce_directly(const kernel::Operation& operation);
void run_matmul(const kernel::MatmulCall& call);
void run_random(const kernel::RandomCall& call);
void run_scan(const kernel::ScanCall& call);
void run_sort(const kernel::SortCall& call);
void run_move(const kernel::MoveCall& call);

}  // namespace ndloom::cpu
