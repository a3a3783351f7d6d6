#pragma once

#include <mutex>
#include <string>
#include <unordered_map>

#include "core/function_ref.h"
#include "gpu/driver.h"

namespace ndloom::gpu {

/// One device's compiled kernels: in memory by a short key, and on disk by their source.
class KernelCache {
 public:
  explicit KernelCache(Driver& driver) : driver_(driver) {}

  /// `key` must hold everything that `source()` depends on.
  void* find(const std::string& key, FunctionRef<std::string()> source);

 private:
  void* load_or_compile(const std::string& source);

  Driver& driver_;
  std::mutex mutex_;
  std::unordered_map<std::string, void*> kernels_;
};

}  // namespace ndloom::gpu
