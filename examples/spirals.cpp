// Trains a small network to tell three noisy spiral arms apart. Pass `gpu` to run it on one.

#include <ndloom/ndloom.h>

#include <cstdint>
#include <iostream>
#include <numbers>
#include <string_view>
#include <vector>

namespace {

using namespace ndloom;

constexpr std::int64_t kArms = 3;
constexpr std::int64_t kHidden = 64;

struct Dataset {
  Tensor points;
  Tensor labels;
};

Dataset make_spirals(std::int64_t count, Device device) {
  const Tensor labels = arange(0, count, 1, DType::Int64, device) % kArms;
  const Tensor radius = random::uniform({count, 1}, 0.1, 1, DType::Float32, device);
  const Tensor noise = random::normal({count, 1}, 0, 0.2, DType::Float32, device);
  const Tensor angle =
      labels(Slice{}, newaxis) * (2 * std::numbers::pi / kArms) + 4 * radius + noise;
  return {concat({radius * cos(angle), radius * sin(angle)}, 1), labels};
}

struct Network {
  explicit Network(Device device)
      : w1(random::normal({2, kHidden}, 0, 2, DType::Float32, device).set_requires_grad()),
        b1(random::normal({kHidden}, 0, 1, DType::Float32, device).set_requires_grad()),
        w2(zeros({kHidden, kArms}, DType::Float32, device).set_requires_grad()) {}

  Tensor operator()(const Tensor& points) const {
    return matmul(tanh(matmul(points, w1) + b1), w2);
  }

  void descend(double rate) const {
    const NoGrad no_grad;
    for (const Tensor& parameter : {w1, b1, w2}) {
      parameter -= rate * parameter.grad();
      parameter.set_grad({});
    }
  }

  Tensor w1;
  Tensor b1;
  Tensor w2;
};

}  // namespace

int main(int count, char** arguments) try {
  const bool on_gpu = count > 1 && std::string_view(arguments[1]) == "gpu";
  const Device device = on_gpu ? Device::gpu() : Device::cpu();
  random::seed(0);
  const Dataset training = make_spirals(900, device);
  const Dataset held_out = make_spirals(300, device);
  const Network network(device);
  for (int step = 0; step <= 1500; ++step) {
    const Tensor loss = cross_entropy(network(training.points), training.labels);
    loss.backward();
    network.descend(0.2);
    if (step % 300 == 0) std::cout << "step " << step << ": loss " << loss.item<float>() << '\n';
  }
  const auto accuracy = mean(argmax(network(held_out.points), 1) == held_out.labels).item<double>();
  std::cout << "held-out accuracy: " << 100 * accuracy << "%\n";
  return accuracy > 0.95 ? 0 : 1;
} catch (const ndloom::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
