#pragma once

#include <string_view>
#include <vector>

#include "ndloom/random.h"
#include "ndloom/tensor.h"

namespace ndloom::random {

struct Family;

/// A batch of distributions of one family, as in `Distribution("normal", {mean, std})`.
///
/// | Family | Parameters |
/// |---|---|
/// | `normal`, `laplace`, `cauchy`, `gumbel` | location, scale |
/// | `log_normal` | those of the logarithm |
/// | `uniform` | low, high |
/// | `exponential`, `poisson` | rate |
/// | `gamma` | concentration, rate |
/// | `beta` | the concentrations of one and of zero |
/// | `student_t` | degrees of freedom, location, scale |
/// | `bernoulli`, `geometric` (the failures before a success) | probability, its logit |
/// | `binomial` | probability, its logit, trials |
/// | `negative_binomial` (the successes before some failures) | probability, its logit, failures |
/// | `categorical` | probabilities along the last axis, their logarithms |
/// | `multinomial` | those two, and one number of trials |
/// | `dirichlet` | concentrations along the last axis |
/// | `multivariate_normal` | mean vectors, lower Cholesky factors of the covariances |
///
/// Parameters are floats, and broadcast. Their ranges are not checked. Every result has gradients,
/// but for draws of counts and classes. A quantity that has no closed form here throws.
class Distribution {
 public:
  Distribution(std::string_view family, std::vector<Tensor> parameters);

  /// `shape` comes before the axes of the batch.
  Tensor sample(const Shape& shape = {}, Generator& generator = default_generator()) const;
  Tensor log_probability(const Tensor& x) const;
  Tensor cdf(const Tensor& x) const;
  Tensor quantile(const Tensor& share) const;
  Tensor mean() const;
  Tensor variance() const;
  Tensor mode() const;
  Tensor entropy() const;
  /// Kullback and Leibler's, from this one to another of its family.
  Tensor divergence(const Distribution& other) const;

 private:
  const Family* family_;
  std::vector<Tensor> parameters_;
};

}  // namespace ndloom::random
