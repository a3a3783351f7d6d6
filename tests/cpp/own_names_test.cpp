// A program's own names must not become ambiguous when it includes the whole library.

#include <gtest/gtest.h>
#include <ndloom/ndloom.h>

#include <sstream>

using namespace ndloom;  // NOLINT(google-build-using-namespace)

namespace {

Tensor flatten(const Tensor& x) { return x.reshape({1, -1}); }

std::ostream& operator<<(std::ostream& stream, const Shape& shape) {
  return stream << shape.size();
}

struct Window {
  std::int64_t length;
};

Tensor init(const Window& window) { return ones({window.length}); }

Tensor linear(const Tensor& x, const Tensor& weight) { return sum(x * weight); }

Tensor optim(const Tensor& x) { return x * 0.5; }

TEST(OwnNames, StayUsableBesideTheLibrarys) {
  const Tensor weight = optim(init(Window{4}));
  EXPECT_EQ(linear(init(Window{4}), weight).item<float>(), 2);
  EXPECT_EQ(flatten(weight).ndim(), 2);
  std::ostringstream stream;
  stream << weight.shape();
  EXPECT_EQ(stream.str(), "1");
}

TEST(OwnNames, AFunctionWithOneFormStillHasOneAddress) {
  for (const auto reduction : {ndloom::max, ndloom::min, ndloom::mean}) {
    EXPECT_EQ(reduction(ones({2}), {}, false).item<float>(), 1);
  }
}

}  // namespace
