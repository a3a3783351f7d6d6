// Whatever a file holds, loading it gives a FormatError or a tree that lies within its memory, can
// be listed, and can be saved and loaded again. Any other exception counts as a crash.

#include <ndloom/io.h>
#include <ndloom/runtime.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>

#include "io/support/layout.h"

namespace ndloom::io {
namespace {

using namespace std::string_view_literals;

/// Inputs without the signature would go to another parser, and are dropped.
struct Target {
  std::string_view name;
  std::size_t offset;
  std::string_view signature;
};

constexpr auto kTargets = std::to_array<Target>({
    {"safetensors_fuzzer", 8, "{"},
    {"mxnet_fuzzer", 0, "\x12\x01\0\0\0\0\0\0"sv},
    {"mindspore_fuzzer", 0, "\n"},
    {"npy_fuzzer", 0, "\x93NUMPY"},
    {"npz_fuzzer", 0, "PK"},
    {"pytorch_zip_fuzzer", 0, "PK"},
    {"pytorch_tar_fuzzer", 257, "ustar"},
    {"pickle_fuzzer", 0, "\x80"},
});

constexpr Limits kLimits{.max_values = 1 << 14, .allowance = 1 << 20};
const Target* target = nullptr;

void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "not true: %s\n", claim);
  std::abort();
}

void ignore(const std::string& /*warning*/) {}

/// The kernels are not instrumented, so the bounds that they rely on are checked here.
void check_bounds(const Tensor& tensor) {
  if (tensor.size() == 0) return;
  const Array& array = array_of(tensor);
  const Reach reach = reach_of(array.shape, array.strides);
  const std::int64_t end = (array.offset + reach.highest + 1) * itemsize(array.dtype);
  require(
      array.offset + reach.lowest >= 0 && static_cast<std::size_t>(end) <= array.storage->bytes(),
      "a tensor lies within its storage");
}

void check_round_trip(const Value& value, Format format, std::size_t tensors) {
  MemoryWriter writer;
  try {
    save(writer, value, {.format = format, .warn = ignore});
  } catch (const FormatError&) {
    require(format != Format::PyTorch, "pytorch files hold any value");
    return;
  }
  const std::string bytes = writer.take();
  MemoryReader reader(bytes);
  require(flatten(load(reader)).items.size() == tensors, "every tensor comes back");
}

void check_file(std::string_view bytes) {
  MemoryReader reader(bytes);
  Contents contents;
  try {
    // Most changes to a file spoil its checksums, so most inputs go without them.
    contents = load_contents(
        reader, {.verify_checksums = bytes.size() % 8 == 0, .limits = kLimits, .warn = ignore});
  } catch (const FormatError&) {
    return;
  }
  const Dict tensors = flatten(contents.value);
  double total = 0;
  for (const Item& item : tensors.items) {
    check_bounds(item.value.tensor());
    total += static_cast<double>(bytes_of(item.value.tensor()));
  }
  // A broadcast view can be far larger than its file.
  if (total > kLimits.allowance) return;
  // A safetensors file's records may have names that mean something else in a pickle.
  const bool suits_pickle =
      contents.format != Format::Safetensors || contents.unknown_names.empty();
  check_round_trip(contents.value,
                   suits_pickle && bytes.size() % 2 == 0 ? Format::PyTorch : Format::Safetensors,
                   tensors.items.size());
}

void check_listing(std::string_view bytes) {
  MemoryReader reader(bytes);
  try {
    require(inspect(reader, kLimits).length <= reader.size(), "the content ends within the file");
  } catch (const FormatError& error) {
    require(*error.what() != '\0', "an error has a message");
  }
}

}  // namespace
}  // namespace ndloom::io

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(int* /*count*/, char*** arguments) {
  using namespace ndloom::io;
  const std::string name = std::filesystem::path(**arguments).filename();
  for (const Target& known : kTargets) {
    if (known.name == name) target = &known;
  }
  require(target != nullptr, "the program is run under the name of a target");
  ndloom::set_num_threads(1);
  return 0;
}

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  using namespace ndloom::io;
  const std::string_view bytes(reinterpret_cast<const char*>(data), size);
  if (size < target->offset || !bytes.substr(target->offset).starts_with(target->signature)) {
    return 0;
  }
  check_file(bytes);
  check_listing(bytes);
  return 0;
}
// NOLINTEND(readability-identifier-naming)
