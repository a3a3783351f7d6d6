#pragma once

#include "kernel/backend.h"

// Each gives the CPU its kernel for one primitive.
namespace ndloom::cpu {

void add_matmul(kernel::Backend& backend);
void add_random(kernel::Backend& backend);
void add_scan(kernel::Backend& backend);
void add_sort(kernel::Backend& backend);
void add_move(kernel::Backend& backend);
void add_nonzero(kernel::Backend& backend);

inline void add_primitives(kernel::Backend& backend) {
  add_matmul(backend);
  add_random(backend);
  add_scan(backend);
  add_sort(backend);
  add_move(backend);
  add_nonzero(backend);
}

}  // namespace ndloom::cpu
