// A program's own names must not become ambiguous when it includes the whole library.

#include <gtest/gtest.h>
#include <ndloom/ndloom.h>

using namespace ndloom;  // NOLINT(google-build-using-namespace)

namespace {

struct Window {
  std::int64_t length;
};

Tensor init(const Window& window) { return ones({window.length}); }

Tensor linear(const Tensor& x, const Tensor& weight) { return sum(x * weight); }

Tensor optim(const Tensor& x) { return x * 0.5; }

TEST(OwnNames, StayUsableBesideTheLibrarys) {
  const Tensor weight = optim(init(Window{4}));
  EXPECT_EQ(linear(init(Window{4}), weight).item<float>(), 2);
}

}  // namespace
