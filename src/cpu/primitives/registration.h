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
void add_ctc(kernel::Backend& backend);
void add_convolution(kernel::Backend& backend);
void add_pooling(kernel::Backend& backend);
void add_resampling(kernel::Backend& backend);
void add_grid_sampling(kernel::Backend& backend);
void add_norm(kernel::Backend& backend);
void add_softmax(kernel::Backend& backend);
void add_attention(kernel::Backend& backend);
void add_recurrence(kernel::Backend& backend);
void add_fft(kernel::Backend& backend);

inline void add_primitives(kernel::Backend& backend) {
  add_matmul(backend);
  add_random(backend);
  add_scan(backend);
  add_sort(backend);
  add_move(backend);
  add_nonzero(backend);
  add_ctc(backend);
  add_convolution(backend);
  add_pooling(backend);
  add_resampling(backend);
  add_grid_sampling(backend);
  add_norm(backend);
  add_softmax(backend);
  add_attention(backend);
  add_recurrence(backend);
  add_fft(backend);
}

}  // namespace ndloom::cpu
