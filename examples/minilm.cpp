// Embeds each line of its input, and prints how like the first line it is. Several threads share
// one model. FOLDER holds the model.safetensors and vocab.txt of
// sentence-transformers/all-MiniLM-L6-v2.

#include <ndloom/attention.h>
#include <ndloom/io.h>
#include <ndloom/layers.h>
#include <ndloom/ndloom.h>
#include <ndloom/nn.h>

#include <atomic>
#include <future>
#include <iostream>

#include "word_piece.h"

using namespace ndloom;

constexpr std::int64_t kWidth = 384;
constexpr std::int64_t kHeads = 12;
constexpr std::size_t kMostTokens = 256;

struct Block : nn::Module {
  nn::Linear query{kWidth, kWidth}, key{kWidth, kWidth}, value{kWidth, kWidth};
  nn::Linear join{kWidth, kWidth}, widen{kWidth, 4 * kWidth}, narrow{4 * kWidth, kWidth};
  nn::LayerNorm norm1{kWidth, {.eps = 1e-12}}, norm2{kWidth, {.eps = 1e-12}};

  nn::Members members() override {
    return {{"attention.self.query", query},
            {"attention.self.key", key},
            {"attention.self.value", value},
            {"attention.output.dense", join},
            {"attention.output.LayerNorm", norm1},
            {"intermediate.dense", widen},
            {"output.dense", narrow},
            {"output.LayerNorm", norm2}};
  }
  Tensor operator()(const Tensor& x) const {
    const auto heads = [&](const nn::Linear& projection) {
      return swapaxes(projection(x).reshape({-1, kHeads, kWidth / kHeads}), 0, 1);
    };
    const Tensor attended = attention(heads(query), heads(key), heads(value));
    const Tensor y = norm1(x + join(swapaxes(attended, 0, 1).reshape(x.shape())));
    const Tensor hidden = gelu(widen(y));
    return norm2(y + narrow(hidden));
  }
};

struct MiniLM : nn::Module {
  nn::Embedding words{30522, kWidth}, places{512, kWidth}, segments{2, kWidth};
  nn::LayerNorm norm{kWidth, {.eps = 1e-12}};
  nn::Sequential blocks{Block(), Block(), Block(), Block(), Block(), Block()};
  Tensor positions = arange(512)[newaxis];
  /// The checkpoint has one, though sentence embeddings do not use it.
  nn::Linear pooler{kWidth, kWidth};

  nn::Members members() override {
    return {{"embeddings.word_embeddings", words},
            {"embeddings.position_embeddings", places},
            {"embeddings.token_type_embeddings", segments},
            {"embeddings.LayerNorm", norm},
            nn::buffer({"embeddings.position_ids", positions}),
            {"encoder.layer", blocks},
            {"pooler.dense", pooler}};
  }
  /// A vector of length one, for the token ids of one sentence.
  Tensor operator()(const Tensor& ids) const {
    const Tensor x = words(ids) + segments.weight[0] + places(positions(0, Slice{0, ids.size()}));
    return normalize(mean(blocks(norm(x)), 0));
  }
};

int main(int count, char** arguments) try {
  if (count < 2) throw std::runtime_error("usage: minilm FOLDER [OUTPUT.npy [THREADS]] < LINES");
  const std::string folder = arguments[1];
  const auto model = nn::pretrained<MiniLM>(folder + "/model.safetensors");
  const WordPiece tokenize(folder + "/vocab.txt");
  std::vector<std::string> lines;
  for (std::string line; std::getline(std::cin, line);) lines.push_back(line);
  if (lines.empty()) throw std::runtime_error("the input has no lines");

  std::vector<Tensor> vectors(lines.size());
  std::atomic<std::size_t> next = 0;
  const auto embed_lines = [&] {
    const NoGrad no_grad;  // Each thread has its own setting.
    for (std::size_t i = next++; i < lines.size(); i = next++) {
      vectors[i] = model(tensor(tokenize(lines[i], kMostTokens)));
      vectors[i].wait();
    }
  };
  std::vector<std::future<void>> threads(count > 3 ? std::max(std::stoi(arguments[3]), 1) : 4);
  for (auto& thread : threads) thread = std::async(std::launch::async, embed_lines);
  for (auto& thread : threads) thread.get();

  const Tensor embeddings = stack(vectors);
  const auto cosines = matmul(embeddings, vectors[0]).to_vector<float>();
  for (std::size_t i = 0; i < lines.size(); ++i) {
    std::cout << std::fixed << cosines[i] << '\t' << lines[i] << '\n';
  }
  if (count > 2) io::save(arguments[2], embeddings);
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
