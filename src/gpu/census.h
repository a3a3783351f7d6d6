#pragma once

namespace ndloom::gpu {

/// How many CUDA devices a child process finds, which leaves the driver unstarted in this one, so
/// that its later children can still use it. Zero if there are none, or if that cannot be told.
int count_cuda_devices_in_child();

}  // namespace ndloom::gpu
