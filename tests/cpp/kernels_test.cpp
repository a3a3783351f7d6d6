// Each SIMD target against plain C++, for compilers and processors that Python's tests do not see.

#include <gtest/gtest.h>
#include <ndloom/ndloom.h>

#include <algorithm>
#include <cmath>
#include <numeric>
#include <string>
#include <vector>

namespace ndloom {
namespace {

using Doubles = std::vector<double>;

class Kernels : public testing::TestWithParam<std::tuple<std::string, DType>> {
 protected:
  Kernels() {
    set_simd_target(std::get<0>(GetParam()));
    random::seed(0);
  }
  ~Kernels() override { set_simd_target(previous_); }

  static DType dtype() { return std::get<1>(GetParam()); }
  static Tensor draw(const Shape& shape) { return random::uniform(shape, 0.1, 0.9, dtype()); }

  static void expect_near(const Tensor& found, const Doubles& expected, const char* name) {
    const double tolerance = dtype() == DType::Float32 ? 2e-6 : 1e-14;
    const Doubles values = found.to_vector<double>();
    ASSERT_EQ(values.size(), expected.size()) << name;
    for (std::size_t i = 0; i < values.size(); ++i) {
      ASSERT_NEAR(values[i], expected[i], tolerance * std::abs(expected[i])) << name << " at " << i;
    }
  }

 private:
  std::string previous_ = get_simd_target();
};

TEST_P(Kernels, MathFunctionsAgreeWithLibm) {
  // Whole vectors, and a remainder.
  const Tensor a = draw({83});
  const Tensor b = draw({83});
  const Doubles left = a.to_vector<double>();
  const Doubles right = b.to_vector<double>();
  Doubles expected(left.size());
#define EXPECT_UNARY(name)                                                               \
  std::ranges::transform(left, expected.begin(), [](double x) { return std::name(x); }); \
  expect_near(name(a), expected, #name)
#define EXPECT_BINARY(name)                                                   \
  std::ranges::transform(left, right, expected.begin(),                       \
                         [](double x, double y) { return std::name(x, y); }); \
  expect_near(name(a, b), expected, #name)
  EXPECT_UNARY(exp);
  EXPECT_UNARY(log);
  EXPECT_UNARY(sin);
  EXPECT_UNARY(tanh);
  EXPECT_UNARY(sqrt);
  EXPECT_UNARY(erf);
  EXPECT_UNARY(log1p);
  EXPECT_UNARY(asin);
  EXPECT_BINARY(pow);
  EXPECT_BINARY(atan2);
  EXPECT_BINARY(hypot);
#undef EXPECT_UNARY
#undef EXPECT_BINARY
}

TEST_P(Kernels, ProductsAgreeWithLoops) {
  constexpr std::int64_t kRows = 19;
  constexpr std::int64_t kDepth = 37;
  constexpr std::int64_t kColumns = 70;
  const Tensor a = draw({kRows, kDepth});
  const Tensor b = draw({kColumns, kDepth});
  const Doubles left = a.to_vector<double>();
  const Doubles right = b.to_vector<double>();
  Doubles expected;
  for (auto row = left.begin(); row != left.end(); row += kDepth) {
    for (auto column = right.begin(); column != right.end(); column += kDepth) {
      expected.push_back(std::inner_product(row, row + kDepth, column, 0.0));
    }
  }
  expect_near(matmul(a, b.T()), expected, "matmul");
  expect_near(sum(a(Slice{}, newaxis) * b, -1), expected, "sum");
}

TEST_P(Kernels, OrderAgreesWithTheStandardLibrary) {
  const Tensor x = draw({70'001});
  Doubles values = x.to_vector<double>();
  EXPECT_EQ(argmax(x).item<std::int64_t>(), std::ranges::max_element(values) - values.begin());
  std::ranges::sort(values);
  EXPECT_EQ(sort(x).to_vector<double>(), values);
  EXPECT_EQ(take(x, argsort(x)).to_vector<double>(), values);
  EXPECT_EQ(median(x).item<double>(), values[values.size() / 2]);
}

INSTANTIATE_TEST_SUITE_P(EveryTarget, Kernels,
                         testing::Combine(testing::ValuesIn(simd_targets()),
                                          testing::Values(DType::Float32, DType::Float64)));

}  // namespace
}  // namespace ndloom
