// The public functions of the elementwise table, and its gradients.

#include "ndloom/elementwise.h"

#include <array>
#include <complex>
#include <numbers>
#include <string_view>

#include "core/element.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ops/elementwise/apply.h"
#include "ops/elementwise/gates.h"
#include "tensor/node.h"

namespace ndloom {

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are parameter lists.
#define NDLOOM_PARAMETERS_1 const Tensor& a
#define NDLOOM_PARAMETERS_2 const Operand &a, const Operand &b
#define NDLOOM_PARAMETERS_3 const Operand &a, const Operand &b, const Operand &c
#define NDLOOM_ARGUMENTS_1 a
#define NDLOOM_ARGUMENTS_2 a, b
#define NDLOOM_ARGUMENTS_3 a, b, c
#define NDLOOM_ROW(Name, name, arity, ...)                                                        \
  Tensor name(NDLOOM_PARAMETERS_##arity) {                                                        \
    return ops::apply(kernel::Op::Name, std::array<Operand, arity>{NDLOOM_ARGUMENTS_##arity});    \
  }                                                                                               \
  Tensor name(NDLOOM_PARAMETERS_##arity, const Tensor& out) {                                     \
    ops::apply_into(kernel::Op::Name, std::array<Operand, arity>{NDLOOM_ARGUMENTS_##arity}, out); \
    return out;                                                                                   \
  }
// NOLINTEND(bugprone-macro-parentheses)
NDLOOM_PUBLIC_OPS(NDLOOM_ROW)  // NOLINT(readability-inconsistent-declaration-parameter-name)
#undef NDLOOM_ROW

namespace ops {
namespace {

using kernel::Op;

/// What a gradient can name besides `g`, in the order that nodes save them.
constexpr std::array<std::string_view, 4> kSavable{"a", "b", "c", "out"};
constexpr std::size_t kResult = 3;

/// One bit for each of `kSavable` that `expression` names.
consteval unsigned names_in(std::string_view expression) {
  unsigned named = 0;
  while (!expression.empty()) {
    const std::string_view word = expression.substr(0, expression.find_first_of(" (),+-*/"));
    for (std::size_t i = 0; i < kSavable.size(); ++i) named |= word == kSavable[i] ? 1U << i : 0U;
    expression.remove_prefix(word.empty() ? 1 : word.size());
  }
  return named;
}

struct Rule {
  Tensor (*gradient)(const Tensor& g, const Tensor& a, const Tensor& b, const Tensor& c,
                     const Tensor& out);
  unsigned needs;
};
using Rules = std::array<Rule, kernel::kMaxArity>;

constexpr std::complex<double> kMinusI{0, -1};

/// A real sign is constant; a complex one turns with its argument.
Tensor sign_gradient(const Tensor& g, const Tensor& a) {
  if (!is_complex(a.dtype())) return zeros_like(g);
  const Tensor size = abs(a);
  return where(size == 0, 0, (g - conj(square(sign(a)) * g)) / (2 * size));
}

Tensor times_slope(Op row, const Tensor& g, const Tensor& x) {
  return ops::apply(row, std::array<Operand, 2>{g, x});
}

#define NDLOOM_RULE(expression)                                              \
  Rule {                                                                     \
    []([[maybe_unused]] const Tensor& g, [[maybe_unused]] const Tensor& a,   \
       [[maybe_unused]] const Tensor& b, [[maybe_unused]] const Tensor& c,   \
       [[maybe_unused]] const Tensor& out) -> Tensor { return expression; }, \
        names_in(#expression)                                                \
  }
#define NDLOOM_THREE_RULES(first, second, third, ...) \
  Rules { NDLOOM_RULE(first), NDLOOM_RULE(second), NDLOOM_RULE(third) }
#define NDLOOM_PADDED(...) NDLOOM_THREE_RULES(__VA_ARGS__)
#define GRAD(...) NDLOOM_PADDED(__VA_ARGS__ __VA_OPT__(, ) Tensor(), Tensor(), Tensor(), Tensor())
#define NDLOOM_ROW(Name, name, arity, accepted, result, summary, gpu, gradient) gradient,
constexpr std::array<Rules, kernel::kOps.size()> kRules{NDLOOM_ELEMENTWISE_OPS(NDLOOM_ROW)};

/// An operand as the operation saw it: a tensor of the dtype that it computed in.
Tensor as_computed(const Operand& operand, DType dtype, Device device) {
  if (operand.is_tensor()) return astype(operand.tensor(), dtype, false);
  return full({}, operand.scalar(), dtype, device);
}

}  // namespace

void record_elementwise(kernel::Op op, Operands operands, DType dtype, const Tensor& result) {
  const Rules& rules = kRules[static_cast<std::size_t>(op)];
  std::array<const Tensor*, kernel::kMaxArity> inputs{};
  unsigned needs = 0;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (!operands[i].is_tensor() || kernel::is_condition(op, i)) continue;
    if (!operands[i].tensor().requires_grad()) continue;
    inputs[i] = &operands[i].tensor();
    needs |= rules[i].needs;
  }
  const auto gradient = [&rules, needs, dtype](Node& node, std::size_t input, const Tensor& g) {
    std::array<Tensor, kSavable.size()> values;
    for (std::size_t i = 0, index = 0; i < values.size(); ++i) {
      if (((needs >> i) & 1U) != 0) values[i] = node.saved(index++);
    }
    const auto& [a, b, c, out] = values;
    if (!is_complex(dtype)) return rules[input].gradient(g, a, b, c, out);
    return conj(rules[input].gradient(conj(g), a, b, c, out));
  };
  SmallVector<Tensor, kernel::kMaxArity> saved;
  for (std::size_t i = 0; i < operands.size(); ++i) {
    if (((needs >> i) & 1U) == 0) continue;
    saved.push_back(
        as_computed(operands[i], kernel::argument_dtype(op, i, dtype), result.device()));
  }
  const std::string_view name = kernel::info(op).name;
  Node& node = operands.size() < 3
                   ? record(name, result, {inputs[0], inputs[1]}, gradient)
                   : record(name, result, {inputs[0], inputs[1], inputs[2]}, gradient);
  for (const Tensor& value : saved) node.save(value);
  if (((needs >> kResult) & 1U) != 0) node.save_result(result);
}

}  // namespace ops
Tensor clip(const Tensor& x, const std::optional<Operand>& min, const std::optional<Operand>& max) {
  Scalar lowest = -HUGE_VAL;
  Scalar highest = HUGE_VAL;
  visit_dtype(x.dtype(), [&]<class T>(std::type_identity<T>) {
    if constexpr (std::is_integral_v<T>) {
      lowest = std::numeric_limits<T>::min();
      highest = std::numeric_limits<T>::max();
    }
  });
  // A bound beyond the dtype's range, on its own side, limits nothing.
  const auto bound = [&](const std::optional<Operand>& given, const Scalar& limit, bool below) {
    const bool idle =
        !given || (!given->is_tensor() && given->scalar().is_exact() &&
                   !given->scalar().fits(x.dtype()) && given->scalar().is_negative() == below);
    return idle ? Operand(limit) : *given;
  };
  return astype(clamp(x, bound(min, lowest, true), bound(max, highest, false)), x.dtype(), false);
}

}  // namespace ndloom
