#pragma once

#include <string>
#include <vector>

#include "ndloom/autograd.h"

namespace ndloom {

/// Whether `values` depend on a leaf that is not among `variables`. A function may have captured
/// one, an outer transform's for instance, and then its gradient must stay differentiable.
bool has_other_leaves(const Tensors& values, const Tensors& variables);

/// A user's gradient, as its node holds it.
struct UserBackward {
  struct Kind {
    Shape shape;
    DType dtype;
    Device device;
  };
  Tensors operator()(const Tensors& saved, Tensors parts) const;

  Backward backward;
  /// Of each result, to make zeros where no gradient reached it. If empty, that stays undefined.
  std::vector<Kind> kinds;
};

/// `with_gradient`. Without `zeros_for_unused`, `backward` gets undefined tensors for such zeros.
Tensors with_gradient(std::string name, const Tensors& inputs, const Tensors& outputs,
                      const Tensors& saved, Backward backward, bool zeros_for_unused);

/// The next three let a stretch of the tape be dropped and recorded again. Nodes that are made
/// after this call lie beyond the position that it returns.
std::uint64_t tape_position();
/// For each node from before `position` that the later ones read, a tensor that has its place in
/// the graph, but not its values.
Tensors sources_before(const Tensors& outputs, std::uint64_t position);
/// `gradients`, from a pass that stops at each of `sources`. An unused one gets none.
Tensors gradients_up_to(const Tensors& outputs, const Tensors& seeds, const Tensors& sources,
                        bool create_graph);

}  // namespace ndloom
