// NVRTC, as the host's compiler with CUDA's keywords defined away.

#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <sstream>
#include <string_view>

#include "card.h"

namespace {

constexpr std::array kAllArchitectures{50, 61, 70, 75, 80, 90};
constexpr std::span<const int> kArchitectures =
    std::span(kAllArchitectures).subspan(RELEASE == 12 ? 0 : 3);

constexpr std::string_view kOpening = R"(
#include <math.h>
struct Kernel {
  void (*run_thread)(void**);
  const size_t* alignments;
  bool has_barriers;
  struct { unsigned x; } block, thread;
  void (*barrier)();
};
extern "C" Kernel kernel;
#define blockIdx kernel.block
#define threadIdx kernel.thread
#define __syncthreads kernel.barrier
#define __global__
#define __device__
#define __forceinline__ inline
#define __launch_bounds__(threads)
#define __shared__ static
#define __uint_as_float(x) __builtin_bit_cast(float, (unsigned)(x))
#define __float_as_uint(x) __builtin_bit_cast(unsigned, (float)(x))
#define __longlong_as_double(x) __builtin_bit_cast(double, (long long)(x))
#define __umulhi(a, b) (unsigned)((unsigned long)(a) * (b) >> 32)
#define __umul64hi(a, b) (unsigned long long)((unsigned __int128)(a) * (b) >> 64)
#define rsqrt(x) (1 / sqrt(x))
// The only assembly converts between `x` and its half's `bits`, in the direction of the function's name.
#define asm(...) (__func__[0] == 'h' ? (void)(x = __builtin_bit_cast(_Float16, bits)) \
                                     : (void)(bits = __builtin_bit_cast(unsigned short, (_Float16)x)))
)";

constexpr std::string_view kClosing = R"(
template <class T> constexpr size_t alignment_of = 0;
template <class T> constexpr size_t alignment_of<T*> = alignof(T);
template <class Function> struct Launcher;
template <class... Parameters> struct Launcher<void(Parameters...)> {
  static constexpr size_t alignments[] = {alignment_of<Parameters>..., 0};
  static void run_thread(void** arguments) {
    struct Call { Call(Parameters... values) { run(values...); } };
    Call{*static_cast<Parameters*>(*arguments++)...};
  }
};
Kernel kernel{Launcher<decltype(run)>::run_thread, Launcher<decltype(run)>::alignments, HAS_BARRIERS};
)";

struct Program {
  std::string source;
  std::string log;
  std::string image;
};

std::string contents_of(const std::filesystem::path& path) {
  std::ostringstream contents;
  contents << std::ifstream(path, std::ios::binary).rdbuf();
  return contents.str();
}

int hand_over(const std::string& bytes, char* to) { return std::ranges::copy(bytes, to), 0; }

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" {

int nvrtcVersion(int* major, int* minor) { return *major = RELEASE, *minor = 0, 0; }
const char* nvrtcGetErrorString(int /*status*/) { return "an error of the stand-in"; }
int nvrtcGetNumSupportedArchs(int* count) { return *count = kArchitectures.size(), 0; }
int nvrtcGetSupportedArchs(int* list) { return std::ranges::copy(kArchitectures, list), 0; }

int nvrtcCreateProgram(Program** program, const char* source, const char* /*name*/, int headers,
                       const char* const* /*texts*/, const char* const* /*names*/) {
  *program = new Program{source};
  return headers;
}
int nvrtcDestroyProgram(Program** program) { return delete *program, 0; }

int nvrtcCompileProgram(Program* program, int count, const char* const* options) {
  std::string command =
      "c++ -std=c++20 -O1 -w -shared -fPIC -fvisibility-inlines-hidden -fno-gnu-unique "
      "-ffp-contract=off -fno-strict-aliasing -fwrapv";
  int architecture = 0;
  bool is_portable = false;
  for (const std::string option : std::span(options, count)) {
    if (option.starts_with("-D")) command += " " + option;
    if (!option.starts_with("--gpu-architecture=")) continue;
    architecture = std::stoi(option.substr(option.rfind('_') + 1));
    is_portable = option.find("compute_") != std::string::npos;
  }
  program->log = "invalid value for --gpu-architecture";
  if (std::ranges::count(kArchitectures, architecture) == 0) return 5;
  stand_in::note("nvrtc " + std::to_string(RELEASE) + " for " + std::to_string(architecture));

  std::string folder = std::filesystem::temp_directory_path() / "kernel-XXXXXX";
  if (mkdtemp(folder.data()) == nullptr) return 1;
  std::ofstream(folder + "/kernel.cpp") << kOpening << program->source << kClosing;
  command += program->source.find("BARRIER;") != std::string::npos ? " -DHAS_BARRIERS=true"
                                                                   : " -DHAS_BARRIERS=false";
  command = "cd '" + folder + "' && " + command + " kernel.cpp 2> log";
  // NOLINTNEXTLINE(concurrency-mt-unsafe,bugprone-command-processor)
  const int status = std::system(command.c_str());
  const std::string library = contents_of(folder + "/a.out");
  program->log = contents_of(folder + "/log");
  program->image = std::to_string(architecture) + (is_portable ? " 1 " : " 0 ") +
                   std::to_string(library.size()) + '\n' + library;
  std::filesystem::remove_all(folder);
  return status == 0 ? 0 : 6;
}

int nvrtcGetProgramLogSize(Program* program, std::size_t* size) {
  return *size = program->log.size(), 0;
}
int nvrtcGetProgramLog(Program* program, char* to) { return hand_over(program->log, to); }
int nvrtcGetCUBINSize(Program* program, std::size_t* size) {
  return *size = program->image.size(), 0;
}
int nvrtcGetCUBIN(Program* program, char* to) { return hand_over(program->image, to); }
int nvrtcGetPTXSize(Program* program, std::size_t* size) {
  return nvrtcGetCUBINSize(program, size);
}
int nvrtcGetPTX(Program* program, char* to) { return nvrtcGetCUBIN(program, to); }

}  // extern "C"
// NOLINTEND(readability-identifier-naming)
