#pragma once

#include <cstdint>
#include <string>
#include <unordered_map>
#include <vector>

#include "io/stream/sink.h"

namespace ndloom::io::pytorch {

/// Decides which storages a file gets. Tensors that share memory share one, and none holds much
/// more than the elements that its tensors use.
class StoragePlan {
 public:
  struct Planned {
    /// Its elements, in row-major order, are the storage's.
    Tensor elements;
    std::string location;
  };

  struct Placement {
    std::size_t storage = 0;
    std::int64_t offset = 0;
    Strides strides;
  };

  StoragePlan(const Value& root, const Sink& sink);

  const std::vector<Planned>& storages() const { return storages_; }
  const Placement& placement(const Tensor& tensor) const { return placements_.at(&tensor.impl()); }

 private:
  using Group = std::vector<const SavedTensor*>;

  void plan_neighbours(Group group);
  void plan_range(const Group& group, std::int64_t begin, std::int64_t end);
  void plan_packed(const Group& group);

  std::vector<Planned> storages_;
  std::unordered_map<const TensorImpl*, Placement> placements_;
};

}  // namespace ndloom::io::pytorch
