// Classifies an image file, given the model.safetensors of timm/resnet18.a1_in1k.

#define STB_IMAGE_IMPLEMENTATION
#include <ndloom/io.h>
#include <ndloom/ndloom.h>
#include <ndloom/nn.h>
#include <ndloom/resampling.h>
#include <stb_image.h>

#include <chrono>
#include <cmath>
#include <iostream>

using namespace ndloom;

nn::Conv2d filters(int in, int out, int size, int stride) {
  return {in, out, size, {.stride = stride, .padding = size / 2, .bias = false}};
}

struct Block : nn::Module {
  nn::Conv2d conv1, conv2;
  nn::BatchNorm2d bn1, bn2;
  nn::Sequential skip;

  Block(int in, int out, int stride = 1)
      : conv1(filters(in, out, 3, stride)), conv2(filters(out, out, 3, 1)), bn1(out), bn2(out) {
    if (in != out) skip = {filters(in, out, 1, stride), nn::BatchNorm2d(out)};
  }
  nn::Members members() override {
    return {{"conv1", conv1}, {"bn1", bn1}, {"conv2", conv2}, {"bn2", bn2}, {"downsample", skip}};
  }
  Tensor operator()(const Tensor& x) const {
    const Tensor shortcut = skip(x), y = relu(bn1(conv1(x)));
    return relu(bn2(conv2(y)) + shortcut);
  }
};

struct ResNet18 : nn::Module {
  nn::Conv2d conv1 = filters(3, 64, 7, 2);
  nn::BatchNorm2d bn1{64};
  nn::MaxPool2d pool{3, {.stride = 2, .padding = 1}};
  nn::Sequential a{Block(64, 64), Block(64, 64)}, b{Block(64, 128, 2), Block(128, 128)};
  nn::Sequential c{Block(128, 256, 2), Block(256, 256)}, d{Block(256, 512, 2), Block(512, 512)};
  nn::Linear fc{512, 1000};

  nn::Members members() override {
    return {{"conv1", conv1}, {"bn1", bn1},  {"layer1", a}, {"layer2", b},
            {"layer3", c},    {"layer4", d}, {"fc", fc}};
  }
  Tensor operator()(const Tensor& images) const {
    const Tensor x = relu(bn1(conv1(images)));
    return fc(mean(d(c(b(a(pool(x))))), {2, 3}));
  }
};

/// As timm prepares it: the shorter side becomes 235 pixels, of which the middle 224 are kept.
Tensor read_image(const char* path) {
  int w = 0, h = 0;
  const std::shared_ptr<stbi_uc> pixels(stbi_load(path, &w, &h, nullptr, 3), stbi_image_free);
  if (!pixels) throw std::runtime_error(std::string(path) + ": " + stbi_failure_reason());
  Tensor x = permute_dims(from_data(pixels.get(), {1, h, w, 3}, DType::UInt8), {0, 3, 1, 2});
  const Dims size{235L * h / std::min(h, w), 235L * w / std::min(h, w)};
  x = interpolate(x, {.size = size, .mode = "bicubic", .antialias = true});
  const auto top = std::lrint((size[0] - 224) / 2.0), left = std::lrint((size[1] - 224) / 2.0);
  x = x(ellipsis, Slice{top, top + 224}, Slice{left, left + 224}) / 255.0;
  return (x - tensor({0.485F, 0.456F, 0.406F}).reshape({3, 1, 1})) /
         tensor({0.229F, 0.224F, 0.225F}).reshape({3, 1, 1});
}

int main(int count, char** arguments) try {
  if (count < 3) throw std::runtime_error("usage: resnet18 WEIGHTS IMAGE [LOGITS.npy [RUNS]]");
  const NoGrad no_grad;
  const auto model = nn::pretrained<ResNet18>(arguments[1]);
  const Tensor image = read_image(arguments[2]);
  Tensor logits;
  std::vector<double> times(count > 4 ? std::max(std::stoi(arguments[4]), 1) : 1);
  for (double& time : times) {
    const auto start = std::chrono::steady_clock::now();
    logits = model(image)[0];
    logits.wait();
    time = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  }
  const auto [shares, classes] = topk(softmax(logits, 0), 5);
  for (int i = 0; i < 5; ++i) {
    std::cout << "class " << classes[i].item<int>() << ": " << shares[i].item<float>() << '\n';
  }
  std::cout << median(tensor(times)).item<double>() * 1000 << " ms an image\n";
  if (count > 3) io::save(arguments[3], logits);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
