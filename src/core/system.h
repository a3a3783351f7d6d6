#pragma once

#include <cstddef>
#include <string>

// What the operating system gives this process.
namespace ndloom {

/// The variable's value, or an empty string.
std::string environment(const char* name);

/// CPUs that affinity and cgroup quotas allow.
int usable_cpus();

/// Bytes of memory and swap, or the cgroup's limit if that is lower.
std::size_t usable_memory();

}  // namespace ndloom
