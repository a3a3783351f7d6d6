#include "gpu/queue.h"

#include "core/fail.h"

namespace ndloom::gpu {

void Queue::with_room(FunctionRef<void()> action) {
  try {
    action();
  } catch (const Error& error) {
    if (error.kind() != ErrorKind::OutOfMemory) throw;
    allocator_.empty_cache();
    action();
  }
}

void Queue::run(const std::string& key, FunctionRef<Source()> source, const Launch& launch) {
  with_room([&] { try_to_run(key, source, launch); });
}

void Queue::try_to_run(const std::string& key, FunctionRef<Source()> source, const Launch& launch) {
  const std::size_t word_bytes = launch.words.size() * sizeof(std::int64_t);
  // Too many words for the arguments travel in a buffer, at the price of a copy.
  const bool direct =
      word_bytes + launch.buffers.size() * sizeof(void*) <= driver_.properties().argument_bytes;
  void* kernel = kernels_.find(key, [&] {
    const Source parts = source();
    return text(
        "{}\ntypedef struct {{ i64 at[{}]; }} Words;\n#define W {}\n"
        "KERNEL void run({}{} words) {{\n{}}}\n",
        parts.definitions, launch.words.size(), direct ? "words.at" : "words->at", parts.parameters,
        direct ? "const Words" : "GLOBAL const Words*", parts.body);
  });
  if (direct) {
    driver_.launch(kernel, launch);
    return;
  }
  const Scratch words(*this, word_bytes);
  driver_.upload(words.buffer(), 0, launch.words.data(), word_bytes);
  Launch indirect{launch.groups, launch.buffers, {}};
  indirect.buffers.push_back(words.buffer());
  driver_.launch(kernel, indirect);
}

}  // namespace ndloom::gpu
