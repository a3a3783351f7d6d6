// Loads a linear model and its data from a checkpoint, trains it further, and saves it.

#include <ndloom/io.h>
#include <ndloom/ndloom.h>

#include <cstdint>
#include <iostream>

int main(int count, char** arguments) try {
  using namespace ndloom;
  if (count != 3) {
    std::cerr << "usage: fine_tune IN OUT\n";
    return 2;
  }
  const io::Value checkpoint = io::load(arguments[1]);
  const Tensor inputs = checkpoint["inputs"].tensor();
  const Tensor targets = checkpoint["targets"].tensor();
  const Tensor weight = checkpoint["weight"].tensor().set_requires_grad();

  constexpr std::int64_t kSteps = 300;
  for (std::int64_t step = 0; step < kSteps; ++step) {
    mean(square(matmul(inputs, weight) - targets)).backward();
    const NoGrad no_grad;
    weight -= 0.1 * weight.grad();
    weight.set_grad({});
  }
  const auto steps = checkpoint["steps"].as<std::int64_t>() + kSteps;
  io::save(arguments[2], io::dict({{"weight", weight.detach()}, {"steps", steps}}));
  return 0;
} catch (const ndloom::Error& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
