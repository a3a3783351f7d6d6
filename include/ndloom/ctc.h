#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "ndloom/tensor.h"

namespace ndloom {

struct CtcOptions {
  /// For each sample, how many steps and how many labels it has. By default, all.
  std::optional<Tensor> input_lengths = {};
  std::optional<Tensor> target_lengths = {};
  /// The class that stands for no label. No target may be that.
  std::int64_t blank = 0;
  /// `mean` first divides each loss by its number of labels, or by one.
  std::string_view reduction = "mean";
  /// Counts an infinite loss, as of labels that are too many for their steps, as zero.
  bool zero_infinity = false;
};

/// Connectionist temporal classification: minus the logarithm of the probability that a sample's
/// classes, once repeats are merged and blanks dropped, are its labels.
///
/// `log_probabilities` has the shape `(steps, batch, classes)`. `targets` has a padded row of
/// integers for each sample, or all their labels one after another. The batch axis may be left out
/// of everything. What lies beyond a length is not read. An infinite loss has a gradient of zero.
Tensor ctc_loss(const Tensor& log_probabilities, const Tensor& targets,
                const CtcOptions& options = {});

}  // namespace ndloom
