#include "ops/linalg/upstream.h"

#include "ndloom/operators.h"
#include "ndloom/reduction.h"

namespace ndloom::ops {
namespace {

/// Enough for a product that is scaled, shifted, made symmetric and converted.
constexpr int kUpstreamSteps = 8;

Tensor matrix_lengths(const Tensor& x) { return norm(x, {-2, -1}, true); }

bool can_be_probed(const Node& node) {
  return !node.inputs().empty() && !node.result_index() && node.hooks().empty() &&
         (node.role() == Node::Role::Plain || node.role() == Node::Role::Rearrangement);
}

bool vanishes_within(int steps, Node& node, const Tensor& part, const Tensor& whole,
                     double tolerance) {
  if (steps == 0 || !can_be_probed(node)) return false;
  node.check_saved(true);
  for (std::size_t i = 0; i < node.inputs().size(); ++i) {
    Node* input = node.inputs()[i].get();
    if (input == nullptr) continue;
    const Tensor of_part = node.gradient(i, part);
    const Tensor of_whole = node.gradient(i, whole);
    if (!of_part.defined()) continue;
    if (of_part.ndim() < 2) return false;
    const Tensor bound = matrix_lengths(of_whole) * tolerance;
    if (all((matrix_lengths(of_part) <= bound) & isfinite(bound)).item<bool>()) continue;
    if (of_part.shape() != input->shape() || of_part.device() != input->device() ||
        is_complex(of_part.dtype()) != is_complex(input->dtype()) ||
        !vanishes_within(steps - 1, *input, of_part.astype(input->dtype()),
                         of_whole.astype(input->dtype()), tolerance)) {
      return false;
    }
  }
  return true;
}

}  // namespace

bool is_negligible_upstream(Node& node, const Tensor& part, const Tensor& whole, double tolerance) {
  return vanishes_within(kUpstreamSteps, node, part, whole, tolerance);
}

}  // namespace ndloom::ops
