// The public C++ API, as a user writes it. The Python tests cover the values in depth.

#include <gtest/gtest.h>
#include <ndloom/ndloom.h>

#include <complex>
#include <sstream>
#include <vector>

namespace ndloom {
namespace {

using Floats = std::vector<float>;
using Longs = std::vector<std::int64_t>;

template <class Action>
std::string error_of(ErrorKind kind, const Action& action) {
  try {
    action();
  } catch (const Error& error) {
    EXPECT_EQ(error.kind(), kind);
    return error.what();
  }
  return "no error";
}

TEST(Api, LeastSquaresGradient) {
  const Tensor x = tensor({1.F, 2.F, 3.F, 4.F}).reshape({2, 2});
  const Tensor y = tensor({1.F, 1.F});
  const Tensor w = ones({2}).set_requires_grad();
  const Tensor loss = mean(square(matmul(x, w) - y));
  loss.backward();
  EXPECT_EQ(loss.item<float>(), 20);
  EXPECT_EQ(w.grad().to_vector<float>(), (Floats{20, 28}));
}

TEST(Api, SubscriptsAreViewsAndTemporariesAssign) {
  const Tensor x = arange(6).reshape({2, 3});
  EXPECT_EQ(x(ellipsis, Slice{.step = -2}, newaxis).shape(), (Shape{2, 2, 1}));
  x(0, 1) = 9;
  x[1] = x[0] * 2;
  x(Slice{}, -1) += 1;
  EXPECT_EQ(x.to_vector<std::int64_t>(), (Longs{0, 9, 3, 0, 18, 5}));
}

TEST(Api, AssigningToAVariableRebinds) {
  const Tensor first = zeros({2});
  Tensor handle = first;
  handle = ones({3});
  EXPECT_EQ(first.to_vector<float>(), (Floats{0, 0}));
  EXPECT_EQ(handle.size(), 3);
}

TEST(Api, OutReceivesTheResult) {
  const Tensor out = empty({2}, DType::Float64);
  where(tensor({true, false}), 1, tensor({5, 6}), out);
  EXPECT_EQ(out.to_vector<double>(), (std::vector{1.0, 6.0}));
  EXPECT_EQ((out > 2).to_vector<bool>(), (std::vector{false, true}));
}

TEST(Api, ScalarsKeepTheirKind) {
  EXPECT_EQ(full({}, ~std::uint64_t{0}, DType::UInt64).item<std::uint64_t>(), ~std::uint64_t{0});
  const std::complex<double> unit(0, 1);
  EXPECT_EQ((full({}, unit) * unit).item<std::complex<float>>(), std::complex<float>(-1, 0));
  EXPECT_EQ(error_of(ErrorKind::Overflow, [] { full({}, 300).item<std::int8_t>(); }),
            "item: 300 does not fit in int8");
}

TEST(Api, ForeignMemoryIsSharedAndReleasedOnce) {
  Floats memory(100'000, 1);
  int releases = 0;
  {
    const Tensor x =
        from_memory({.data = memory.data(), .shape = {100'000}, .release = [&] { ++releases; }});
    const Tensor doubled = x * 2;
    memory[0] = 5;
    x += 1;
    EXPECT_EQ(memory[0], 6);
    EXPECT_EQ(doubled[0].item<float>(), 2);
    EXPECT_EQ(releases, 0);
  }
  EXPECT_EQ(releases, 1);
}

TEST(Api, ASharedPointerOutlivesItsTensor) {
  const std::shared_ptr<void> memory = (arange(100'000) + 1).share();
  EXPECT_EQ(static_cast<const std::int64_t*>(memory.get())[99'999], 100'000);
}

TEST(Api, Printing) {
  std::ostringstream stream;
  stream << tensor({1.5F, 2.F}) << ' ' << Tensor();
  EXPECT_EQ(stream.str(), "tensor([1.5, 2.0]) tensor(undefined)");
}

TEST(Api, Errors) {
  EXPECT_EQ(error_of(ErrorKind::Shape, [] { ones({2}) + ones({3}); }),
            "add: shapes (2,) and (3,) cannot be broadcast together");
  EXPECT_EQ(error_of(ErrorKind::Value, [] { exp(Tensor()); }), "an undefined tensor was used");
}

TEST(Api, IndexingByTensors) {
  const Tensor x = arange(6).reshape({2, 3});
  EXPECT_EQ(index(x, {Slice{}, tensor({2, 0})}).to_vector<std::int64_t>(), (Longs{2, 0, 5, 3}));
  index_put(x, {x > 3}, 0);
  index_put(x, {0, tensor({1, 1})}, 10, true);
  EXPECT_EQ(sort(x.reshape({-1})).to_vector<std::int64_t>(), (Longs{0, 0, 0, 2, 3, 21}));
}

TEST(Api, LinearAlgebraOnTheSystemsLapack) {
  const Tensor a = tensor({4.F, 0.F, 0.F, -2.F}).reshape({2, 2});
  EXPECT_EQ(linalg::solve(a, ones({2})).to_vector<float>(), (Floats{0.25, -0.5}));
  EXPECT_EQ(linalg::svd(a).s.to_vector<float>(), (Floats{4, 2}));
  EXPECT_EQ(einsum("ii", {a}).item<float>(), 2);
  EXPECT_EQ(error_of(ErrorKind::LinAlg, [] { linalg::inv(ones({2, 2})); }),
            "inv: the matrix is singular");
}

TEST(Api, PythonsNames) {
  const Tensor x = tensor({3.F, 3.F, 3.F, 3.F}).reshape({2, 2});
  EXPECT_EQ(ndloom::std(x).item<float>(), 0);
  EXPECT_EQ(linalg::vector_norm(x).item<float>(), trace(x).item<float>());
  EXPECT_EQ(unique_counts(x).counts.item<int>(), 4);
  EXPECT_EQ(unique_inverse(x).inverse_indices.shape(), x.shape());
}

TEST(Api, AnOperationWithItsOwnGradient) {
  const auto own_exp = [](const Tensor& x) {
    const Tensor y = exp(x.detach());
    return with_gradient("own_exp", {x}, {y}, {y}, [](const Tensors& saved, const Tensors& g) {
      return Tensors{2 * g[0] * saved[0]};
    })[0];
  };
  EXPECT_EQ(grad(grad(own_exp))(zeros({})).item<float>(), 4);
}

TEST(Api, CrossEntropyLeavesOutIgnoredTargets) {
  const Tensor logits = zeros({2, 4}).set_requires_grad();
  cross_entropy(logits, tensor({1, -1}), {.ignore_index = -1}).backward();
  EXPECT_EQ(logits.grad().to_vector<float>(), (Floats{0.25, -0.75, 0.25, 0.25, 0, 0, 0, 0}));
}

TEST(Api, HistogramTakesACountOrEdges) {
  const Tensor x = tensor({0.F, 1.F, 1.F, 4.F});
  EXPECT_EQ(histogram(x, 2).counts.to_vector<std::int64_t>(), (Longs{3, 1}));
  EXPECT_EQ(histogram(x, tensor({0.F, 1.F, 2.F})).counts.to_vector<std::int64_t>(), (Longs{1, 2}));
}

TEST(Api, AHookChangesAGradientUntilItIsRemoved) {
  const Tensor x = ones({2}).set_requires_grad();
  const auto remove = add_gradient_hook(x, [](const Tensor& g) { return 10 * g; });
  sum(x).backward();
  remove();
  sum(x).backward();
  EXPECT_EQ(x.grad().to_vector<float>(), (Floats{11, 11}));
}

TEST(Api, AProfileListsWhatEachKernelFused) {
  const Tensor x = random::uniform({100000});
  start_profile();
  const Tensor y = exp(x * x);
  const std::vector<KernelRun> runs = stop_profile();
  ASSERT_EQ(runs.size(), 1U);
  EXPECT_EQ(runs[0].operations, (std::vector<std::string>{"multiply", "exp"}));
  EXPECT_EQ(runs[0].bytes_written, 400000);
}

TEST(Api, SecondDerivative) {
  const Tensor x = full({}, 2.0).set_requires_grad();
  const Tensor slope = gradients({pow(x, 4)}, {x}, {}, {.create_graph = true})[0];
  EXPECT_EQ(slope.item<float>(), 32);
  EXPECT_EQ(gradients({slope}, {x})[0].item<float>(), 48);
}

}  // namespace
}  // namespace ndloom
