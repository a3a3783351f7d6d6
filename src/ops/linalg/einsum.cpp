// Contractions of labelled axes. Each pair of operands becomes one batched matrix product.

#include <algorithm>
#include <cctype>
#include <map>

#include "core/fail.h"
#include "core/geometry.h"
#include "core/promotion.h"
#include "ndloom/autograd.h"
#include "ndloom/linalg.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/reduction.h"

namespace ndloom {
namespace {

/// Letters label axes by their codes. Those of an ellipsis count back from -1, so that they align.
using Labels = Dims;

struct Term {
  Tensor tensor;
  Labels labels;
};

bool has(const Labels& labels, std::int64_t label) {
  return std::ranges::find(labels, label) != labels.end();
}

template <class Condition>
Labels those(const Labels& labels, const Condition& condition) {
  Labels chosen;
  for (const std::int64_t label : labels) {
    if (condition(label)) chosen.push_back(label);
  }
  return chosen;
}

Labels joined(std::initializer_list<Labels> groups) {
  Labels all;
  for (const Labels& group : groups) {
    for (const std::int64_t label : group) all.push_back(label);
  }
  return all;
}

Dims axes_of(const Term& term, const Labels& labels) {
  Dims axes;
  for (const std::int64_t label : labels)
    axes.push_back(std::ranges::find(term.labels, label) - term.labels.begin());
  return axes;
}

class Contraction {
 public:
  Contraction(std::vector<Term> terms, Labels output, std::string_view operation)
      : terms_(std::move(terms)), output_(std::move(output)) {
    DType dtype = terms_[0].tensor.dtype();
    for (Term& term : terms_) {
      dtype = promote(dtype, term.tensor.dtype(), operation);
      take_diagonals(term);
      for (std::size_t axis = 0; axis < term.labels.size(); ++axis) {
        const std::int64_t own = term.tensor.shape()[axis];
        std::int64_t& length = lengths_.try_emplace(term.labels[axis], own).first->second;
        if (own != length && own != 1 && length != 1) {
          fail(ErrorKind::Shape, "{}: axis {} of shape {} must have length {}", operation, axis,
               term.tensor.shape(), length);
        }
        if (own != 1) length = own;
      }
    }
    for (Term& term : terms_) {
      term.tensor = broadcast_to(term.tensor.astype(compute_dtype(dtype)), shape_of(term.labels));
    }
    dtype_ = dtype;
  }

  Tensor run() {
    const bool copies = terms_.size() == 1;
    for (std::size_t i = 0; i < terms_.size(); ++i) sum_own_labels(i);
    while (terms_.size() > 1) {
      const auto [first, second] = cheapest_pair();
      terms_[first] = contract(first, second);
      terms_.erase(terms_.begin() + static_cast<std::ptrdiff_t>(second));
    }
    return astype(permute_dims(terms_[0].tensor, axes_of(terms_[0], output_)), dtype_, copies);
  }

 private:
  static void take_diagonals(Term& term) {
    for (std::int64_t last = std::ssize(term.labels) - 1; last > 0; --last) {
      const std::int64_t first = axes_of(term, {term.labels[last]})[0];
      if (first == last) continue;
      if (term.tensor.shape(first) != term.tensor.shape(last)) {
        fail(ErrorKind::Shape, "einsum: axes {} and {} of shape {} have one label", first, last,
             term.tensor.shape());
      }
      term.tensor =
          moveaxis(diagonal(moveaxis(term.tensor, {first, last}, {-2, -1})), {-1}, {first});
      term.labels.erase(&term.labels[last]);
    }
  }

  Shape shape_of(Labels labels) const {
    for (std::int64_t& label : labels) label = lengths_.at(label);
    return labels;
  }

  /// Whether the output or a term other than these two has the label.
  bool outlives(std::int64_t label, std::size_t first, std::size_t second) const {
    for (std::size_t i = 0; i < terms_.size(); ++i) {
      if (i != first && i != second && has(terms_[i].labels, label)) return true;
    }
    return has(output_, label);
  }

  void sum_own_labels(std::size_t index) {
    Term& term = terms_[index];
    const Labels own =
        those(term.labels, [&](auto label) { return !outlives(label, index, index); });
    if (own.empty()) return;
    term.tensor = sum(term.tensor, axes_of(term, own), false, term.tensor.dtype());
    term.labels = those(term.labels, [&](auto label) { return !has(own, label); });
  }

  /// The pair with the smallest result.
  std::pair<std::size_t, std::size_t> cheapest_pair() const {
    std::pair<std::size_t, std::size_t> best{0, 1};
    double least = HUGE_VAL;
    for (std::size_t first = 0; first < terms_.size(); ++first) {
      for (std::size_t second = first + 1; second < terms_.size(); ++second) {
        double size = 1;
        for (const auto& [label, length] : lengths_) {
          const bool present =
              has(terms_[first].labels, label) || has(terms_[second].labels, label);
          if (present && outlives(label, first, second)) size *= static_cast<double>(length);
        }
        if (size < least) best = {first, second};
        least = std::min(least, size);
      }
    }
    return best;
  }

  Term contract(std::size_t first, std::size_t second) const {
    const Term& a = terms_[first];
    const Term& b = terms_[second];
    const Labels shared = those(a.labels, [&](auto label) { return has(b.labels, label); });
    const Labels batch = those(shared, [&](auto label) { return outlives(label, first, second); });
    const Labels summed = those(shared, [&](auto label) { return !has(batch, label); });
    const Labels rows = those(a.labels, [&](auto label) { return !has(shared, label); });
    const Labels columns = those(b.labels, [&](auto label) { return !has(shared, label); });
    const auto matrices = [&](const Term& term, const Labels& down, const Labels& across) {
      return reshape(
          permute_dims(term.tensor, axes_of(term, joined({batch, down, across}))),
          {product(shape_of(batch)), product(shape_of(down)), product(shape_of(across))});
    };
    const Tensor left = matrices(a, rows, summed);
    const Tensor right = matrices(b, summed, columns);
    const Labels labels = joined({batch, rows, columns});
    return {reshape(summed.empty() ? left * right : matmul(left, right), shape_of(labels)), labels};
  }

  std::vector<Term> terms_;
  Labels output_;
  std::map<std::int64_t, std::int64_t> lengths_;
  DType dtype_;
};

/// `unnamed` is how many axes an ellipsis stands for, given how many letters there are.
template <class Unnamed>
Labels parse_labels(std::string_view written, const Unnamed& unnamed) {
  const std::size_t dots = written.find("...");
  Labels labels;
  for (std::size_t i = 0; i < written.size(); ++i) {
    if (i == dots) {
      for (std::int64_t label = -unnamed(std::ssize(written) - 3); label < 0; ++label)
        labels.push_back(label);
      i += 2;
    } else if (std::isalpha(static_cast<unsigned char>(written[i])) != 0) {
      labels.push_back(written[i]);
    } else {
      fail(ErrorKind::Value, "einsum: the subscript '{}' may hold only letters and one ellipsis",
           written);
    }
  }
  return labels;
}

}  // namespace

Tensor einsum(std::string_view subscripts, const Tensors& operands) {
  std::string written(subscripts);
  std::erase(written, ' ');
  const std::size_t arrow = written.find("->");
  std::string_view inputs = std::string_view(written).substr(0, arrow);
  if (std::ranges::count(inputs, ',') + 1 != std::ssize(operands)) {
    fail(ErrorKind::Value, "einsum: '{}' does not describe {} operands", subscripts,
         operands.size());
  }
  std::vector<Term> terms;
  std::map<std::int64_t, int> uses;
  for (const Tensor& operand : operands) {
    const std::string_view own = inputs.substr(0, inputs.find(','));
    inputs.remove_prefix(std::min(own.size() + 1, inputs.size()));
    terms.push_back(
        {operand, parse_labels(own, [&](auto letters) { return operand.ndim() - letters; })});
    if (std::ssize(terms.back().labels) != operand.ndim()) {
      fail(ErrorKind::Shape, "einsum: the subscript '{}' does not match shape {}", own,
           operand.shape());
    }
    for (const std::int64_t label : terms.back().labels) ++uses[label];
  }
  const std::int64_t unnamed = uses.empty() ? 0 : std::max<std::int64_t>(-uses.begin()->first, 0);
  Labels output;
  if (arrow != std::string::npos) {
    output = parse_labels(std::string_view(written).substr(arrow + 2),
                          [&](auto /*letters*/) { return unnamed; });
  }
  for (const auto& [label, count] : uses) {
    if (arrow == std::string::npos && (label < 0 || count == 1)) output.push_back(label);
  }
  for (const std::int64_t label : output) {
    if (uses.contains(label) && std::ranges::count(output, label) == 1) continue;
    fail(ErrorKind::Value,
         "einsum: the output of '{}' must name each of its axes once, from the inputs", subscripts);
  }
  return Contraction(std::move(terms), output, "einsum").run();
}

Tensor tensordot(const Tensor& a, const Tensor& b, const Dims& a_axes, const Dims& b_axes) {
  const AxisSet summed_a = normalize_axes(a_axes, a.shape().size(), "tensordot");
  const AxisSet summed_b = normalize_axes(b_axes, b.shape().size(), "tensordot");
  const auto lengths = [](const Tensor& x, Dims axes) {
    for (std::int64_t& axis : axes) axis = x.shape(axis);
    return axes;
  };
  if (lengths(a, a_axes) != lengths(b, b_axes)) {
    fail(ErrorKind::Shape, "tensordot: axes {} of shape {} do not match axes {} of shape {}",
         a_axes, a.shape(), b_axes, b.shape());
  }
  std::vector<Term> terms{{a, {}}, {b, {}}};
  Labels output;
  for (std::int64_t label = 0; label < a.ndim() + b.ndim(); ++label) {
    const bool of_a = label < a.ndim();
    terms[of_a ? 0 : 1].labels.push_back(label);
    if (!(of_a ? contains(summed_a, label) : contains(summed_b, label - a.ndim())))
      output.push_back(label);
  }
  for (std::size_t i = 0; i < a_axes.size(); ++i) {
    terms[1].labels[(b_axes[i] + b.ndim()) % b.ndim()] = (a_axes[i] + a.ndim()) % a.ndim();
  }
  return Contraction(std::move(terms), output, "tensordot").run();
}

Tensor tensordot(const Tensor& a, const Tensor& b, std::int64_t count) {
  if (count < 0 || count > std::min(a.ndim(), b.ndim())) {
    fail(ErrorKind::Axis, "tensordot: shapes {} and {} do not have {} axes to sum", a.shape(),
         b.shape(), count);
  }
  Dims a_axes;
  Dims b_axes;
  for (std::int64_t i = 0; i < count; ++i) {
    a_axes.push_back(i - count);
    b_axes.push_back(i);
  }
  return tensordot(a, b, a_axes, b_axes);
}

}  // namespace ndloom
