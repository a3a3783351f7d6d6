// Lines that a newcomer writes.

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <gtest/gtest.h>
#include <ndloom/fft.h>
#include <ndloom/format.h>
#include <ndloom/io.h>
#include <ndloom/ndloom.h>

#include <array>
#include <cfloat>
#include <list>
#include <map>
#include <sstream>

namespace ndloom {
namespace {

using Floats = std::vector<float>;

Floats values(const Tensor& x) { return x.to_vector<float>(); }

template <class Action>
void expect_error(const Action& action, std::string_view words) {
  try {
    action();
    ADD_FAILURE() << "nothing was thrown where this was expected: " << words;
  } catch (const Error& error) {
    EXPECT_NE(std::string_view(error.what()).find(words), std::string_view::npos) << error.what();
  }
}

TEST(Subscripts, WriteThroughMasksAndIndices) {
  const Tensor x = tensor({-1.F, 2.F, -3.F, 4.F});
  x[x < 0] = 0;
  EXPECT_EQ(values(x), (Floats{0, 2, 0, 4}));
  index(x, {x > 0}) = tensor({5.F, 6.F});
  x[x > 5] += 1;
  index(x, {tensor({0, 0, 1})}) -= 2;
  EXPECT_EQ(values(x), (Floats{-2, 3, 0, 7}));
  x[x == 0].assign(9);
  x.reshape({2, 2})[0][tensor({false, true})] *= 2;
  index(x.reshape({2, 2}), {Slice{}, tensor({0})}) = 1;
  EXPECT_EQ(values(x), (Floats{1, 6, 1, 7}));
  expect_error([&] { x[x > 1] = ones({3}); }, "(3,)");
}

TEST(Subscripts, ANamedOrPassedCopyStaysACopy) {
  const Tensor x = tensor({-1.F, 2.F});
  auto chosen = index(x, {x < 0});
  static_assert(std::is_same_v<decltype(chosen), Tensor>);
  chosen += 5;
  std::move(chosen) = 7;
  const auto change = [](const Tensor& own) {
    own += 1;
    own.astype(DType::Float32) += 1;
    return own.item<float>();
  };
  EXPECT_EQ(change(x[x < 0]), 1);
  Tensor (*const pointer)(const Tensor&, const std::vector<Key>&) = index;
  EXPECT_EQ(pointer(x, {x > 0}).item<float>(), 2);
  EXPECT_EQ(values(x), (Floats{-1, 2}));
}

TEST(Subscripts, WritesHaveGradients) {
  const Tensor w = tensor({-1.F, 2.F, 3.F}).set_requires_grad();
  const Tensor x = w * 2;
  x[x < 0] = 0;
  x[x > 5] *= 10;
  x.sum().backward();
  EXPECT_EQ(values(w.grad()), (Floats{0, 2, 20}));
}

TEST(ForeignMemory, FollowsItsPointer) {
  std::vector<std::uint8_t> bytes(24, 3);
  const Tensor image = from_memory({.data = bytes.data(), .shape = {2, 4, 3}});
  EXPECT_EQ(image.dtype(), DType::UInt8);
  EXPECT_TRUE(image.is_writable());
  EXPECT_EQ(image.sum().item<int>(), 72);

  const std::array<double, 2> constants{1, 2};
  ForeignMemory later;
  later.data = constants.data();
  later.shape = {2};
  EXPECT_EQ(static_cast<const double*>(later.data), constants.data());
  EXPECT_EQ(from_memory(later).dtype(), DType::Float64);
  expect_error([&] { from_memory(later) += 1; }, "read-only");

  EXPECT_EQ(from_memory({.data = bytes.data(), .shape = {6}, .dtype = DType::Float32}).nbytes(),
            24);
  EXPECT_EQ(from_memory({.data = static_cast<void*>(bytes.data()), .shape = {6}}).dtype(),
            DType::Float32);
}

TEST(Elements, AreReadWithChecks) {
  const Tensor x = (arange(6) * 1.5).reshape({2, 3});
  EXPECT_EQ(x.at<float>(1, 0), 4.5);
  EXPECT_EQ(x.T().at<float>(-1, 0U), 3);
  EXPECT_TRUE(tensor(true).at<bool>());
  expect_error([&] { x.at<double>(0, 0); }, "holds float32, not float64");
  expect_error([&] { x.at<float>(0); }, "takes 2 indices, not 1");
  expect_error([&] { x.at<float>(0, 3); }, "index 3 is out of range for axis 1");
}

TEST(Elements, ASpanKeepsItsTensorAliveAndShared) {
  const Tensor x = zeros({300, 400});
  const Span<float> elements = x.span<float>();
  const Tensor before = x + 1;
  elements(2, -1) = 5;
  x += 1;
  EXPECT_EQ(elements[3 * 400 - 1], 6);
  EXPECT_EQ(before.max().item<float>(), 1);
  EXPECT_EQ(std::span<const float>(elements).size(), 120'000U);
  expect_error([&] { elements(300, 0); }, "index 300 is out of range");

  std::int64_t total = 0;
  for (const std::int64_t value : arange(100'000).span<const std::int64_t>()) total += value;
  EXPECT_EQ(total, 4'999'950'000);
  expect_error([&] { x.T().span<float>(); }, "call contiguous()");
}

TEST(Elements, ASpanDoesNotGetAroundAutograd) {
  const Tensor w = ones({2}).set_requires_grad();
  const Tensor loss = (w * w).sum();
  expect_error([&] { w.span<float>(); }, "ask for const elements");
  EXPECT_EQ(w.span<const float>()[0], 1);
  w.detach().span<float>()[0] = 3;
  EXPECT_THROW(loss.backward(), Error);
}

TEST(Elements, MapAndIterate) {
  const Tensor x = tensor({{1.F, 2.F}, {3.F, 4.F}});
  EXPECT_EQ(values(x.T().map([](float value) { return value * value; })), (Floats{1, 9, 4, 16}));
  EXPECT_EQ(x.map<float>([](auto value) { return value > 2; }).dtype(), DType::Bool);
  EXPECT_EQ(values(x.map([count = 0](const float&) mutable { return count++; })),
            (Floats{0, 1, 2, 3}));
  expect_error([&] { x.map([](int value) { return value; }); }, "not int32");
  expect_error([&] { x.copy().set_requires_grad().map([](float value) { return value; }); },
               "no gradient");
  for (const Tensor& row : x) row /= row.max();
  EXPECT_EQ(values(x), (Floats{0.5, 1, 0.75, 1}));
}

TEST(Creation, TakesNumbersBracesAndRanges) {
  EXPECT_EQ(tensor(3.F).shape(), Shape{});
  EXPECT_EQ(tensor(3).dtype(), DType::Int32);
  EXPECT_EQ(tensor({{{1, 2}}, {{3, 4}}}).shape(), (Shape{2, 1, 2}));
  EXPECT_EQ(tensor(std::vector<Floats>{{1, 2}, {3, 4}}).at<float>(1, 0), 3);
  EXPECT_EQ(tensor(std::vector<Floats>{}).shape(), (Shape{0, 0}));
  EXPECT_EQ(values(tensor(std::vector<bool>{true, false})), (Floats{1, 0}));
  const std::array<double, 3> numbers{1, 2, 3};
  EXPECT_EQ(values(tensor(std::span(numbers).last(2))), (Floats{2, 3}));
  EXPECT_EQ(tensor(std::list{1.0}).dtype(), DType::Float64);
  expect_error([] { tensor({{1, 2}, {3}}); }, "axis 1 has lists of lengths 2 and 1");
  EXPECT_EQ(zeros(std::vector<std::int64_t>{2, 3}).shape(), (Shape{2, 3}));
  EXPECT_EQ(sum(ones(std::array{2, 3, 4}), std::vector{0, 2}).shape(), Shape{3});
  EXPECT_EQ(values(eye(2)), (Floats{1, 0, 0, 1}));
}

TEST(Functions, ThatPythonHas) {
  const Tensor x = arange(24).reshape({2, 3, 4}) - 1.0;
  EXPECT_EQ(flatten(x).shape(), Shape{24});
  EXPECT_EQ(x.flatten(1).shape(), (Shape{2, 12}));
  EXPECT_EQ(flatten(zeros({2, 0, 3}), 0, 1).shape(), (Shape{0, 3}));
  EXPECT_EQ((!(x > 0)).sum().item<int>(), 2);
  EXPECT_TRUE(allclose(x.square().sqrt(), x.abs()));
  EXPECT_FALSE(array_equal(x, x + 1));
  EXPECT_NEAR(x.std({}, false, 1).item<float>(), std::sqrt(50.F), 1e-6);
  EXPECT_EQ(x.mT().shape(), (Shape{2, 4, 3}));
  EXPECT_EQ(values(as_strided(x[1], {2}, {5}, x[1].storage_offset())), (Floats{11, 16}));
  EXPECT_EQ(fft::rfft2(x).shape(), (Shape{2, 3, 3}));

  EXPECT_EQ(finfo(DType::Complex64).eps, FLT_EPSILON);
  EXPECT_EQ(finfo(DType::Float64).max, DBL_MAX);
  EXPECT_EQ(iinfo(DType::Int64).min, INT64_MIN);
  EXPECT_EQ(result_type(DType::Int8, tensor<std::uint8_t>({1}), 300), DType::Int16);
  EXPECT_EQ(result_type(DType::Int8, 1.5), DType::Float32);
  EXPECT_EQ(fmt::format("{}.{}.{}", NDLOOM_VERSION / 10000, NDLOOM_VERSION / 100 % 100,
                        NDLOOM_VERSION % 100),
            NDLOOM_VERSION_STRING);
}

TEST(Text, StreamsAndFormats) {
  const Tensor x = tensor({{0.5F, 2.F}});
  std::ostringstream stream;
  stream << x.shape() << ' ' << x.dtype() << ' ' << x.device() << ' ' << x.sum().item() << ' '
         << x * 2;
  EXPECT_EQ(stream.str(), "(1, 2) float32 cpu 2.5 tensor([[1., 4.]])");
  EXPECT_EQ(fmt::format("{} {:>8} {} {}", x.shape(), x.dtype(), x.device(), x),
            "(1, 2)  float32 cpu tensor([[0.5, 2.0]])");
  EXPECT_EQ(fmt::format("{:.3f} {:03} {:.1f}", x.mean(), x.argmax().item(), x.argmax()),
            "1.250 001 1.0");
}

TEST(Dlpack, SharesMemoryUntilItsDeleterRuns) {
  const Tensor x = arange(6).reshape({2, 3});
  const Tensor shared = from_dlpack(to_dlpack(x.T()));
  const Tensor copied = from_dlpack(to_unversioned_dlpack(x, true));
  shared(2, 0) = 9;
  EXPECT_EQ(values(x), (Floats{0, 1, 9, 3, 4, 5}));
  EXPECT_EQ(copied.at<std::int64_t>(0, 2), 2);
  EXPECT_FALSE(from_dlpack(to_dlpack(ones({1}).set_requires_grad())).is_writable());
}

TEST(Values, ConvertAndIterate) {
  const std::map<std::string, Tensor> weights{{"a", ones({2})}, {"b", ones({3})}};
  const io::Value value = io::dict(
      {{"weights", weights}, {"steps", std::vector{1, 300}}, {"seed", UINT64_MAX}, {"rate", 0.5}});
  EXPECT_TRUE(value.contains("rate"));
  EXPECT_FALSE(value.contains("epoch"));
  EXPECT_EQ(value["seed"].as<std::uint64_t>(), UINT64_MAX);
  EXPECT_EQ(value["rate"].as<float>(), 0.5);
  EXPECT_EQ(value["steps"].as<std::vector<int>>(), (std::vector{1, 300}));
  expect_error([&] { value["steps"][1].as<std::int8_t>(); }, "300");
  expect_error([&] { value["rate"].as<int>(); }, "expected int, but found float");
  EXPECT_EQ((value["weights"].as<std::map<std::string, Tensor>>().at("b").size()), 3);

  std::string seen;
  for (const auto& [name, weight] : value["weights"])
    seen += name.as<std::string>() + to_string(weight.tensor().shape());
  for (const io::Value& step : value["steps"]) seen += std::to_string(step.as<int>());
  for (const auto& step : value["steps"]) seen += std::to_string(step.as<int>());
  EXPECT_EQ(seen, "a(2,)b(3,)13001300");
}

}  // namespace
}  // namespace ndloom
