#include "cpu/targets.h"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <hwy/targets.h>

#include <atomic>
#include <cctype>
#include <cstdint>

#include "core/fail.h"
#include "core/system.h"
#include "cpu/kernels.h"

namespace ndloom::cpu {
namespace {

struct Target {
  std::string name;
  Kernels table{};
};

std::string name_of(std::int64_t target) {
  std::string name = hwy::TargetName(target);
  for (char& letter : name) letter = static_cast<char>(std::tolower(letter));
  if (name == "avx3") return "avx512";
  return name == "scalar" ? "baseline" : name;
}

/// Highway's bits, best first.
std::vector<std::int64_t> usable_targets() {
  std::int64_t bits = hwy::SupportedTargets();
#if HWY_ARCH_ARM_A64 && !defined(HWY_NEON_WITHOUT_AES)
  // This Highway offers NEON only with AES, which a Raspberry Pi lacks and no kernel uses.
  bits |= HWY_NEON;
#endif
  std::vector<std::int64_t> usable;
  for (bits &= HWY_TARGETS; bits != 0; bits &= bits - 1) usable.push_back(bits & -bits);
  return usable;
}

std::vector<Target> build_targets() {
  std::vector<Target> built;
  for (const std::int64_t bit : usable_targets()) {
    hwy::GetChosenTarget().Update(bit);
    Target& target = built.emplace_back(Target{name_of(bit)});
    add_elementwise_kernels(target.table);
    add_chain_kernels(target.table);
    add_cast_kernels(target.table);
    add_copy_kernels(target.table);
    add_reduce_kernels(target.table);
    add_matmul_kernels(target.table);
    add_substitution_kernels(target.table);
    add_random_kernels(target.table);
    add_sort_kernels(target.table);
    add_convolution_kernels(target.table);
    add_pooling_kernels(target.table);
    add_row_kernels(target.table);
    add_attention_kernels(target.table);
    add_fft_kernels(target.table);
  }
  // The choice is process-wide: leave it as other users of Highway expect it.
  hwy::GetChosenTarget().Update(hwy::SupportedTargets());
  return built;
}

/// Best first. Never destroyed, since workers may be running when the process exits.
const std::vector<Target>& targets() {
  static const auto* const all = new std::vector<Target>(build_targets());
  return *all;
}

std::atomic<const Target*> selected{nullptr};

const Target& selection() {
  if (const Target* target = selected.load(std::memory_order_acquire)) return *target;
  const std::string setting = environment("NDLOOM_SIMD");
  select_target(setting.empty() ? targets().front().name : setting, "NDLOOM_SIMD");
  return *selected.load();
}

}  // namespace

const Kernels& kernels() { return selection().table; }

std::string current_target() { return selection().name; }

std::vector<std::string> target_names() {
  std::vector<std::string> names;
  for (const Target& target : targets()) names.push_back(target.name);
  return names;
}

void select_target(std::string_view name, std::string_view source) {
  for (const Target& target : targets()) {
    if (target.name != name) continue;
    selected.store(&target, std::memory_order_release);
    return;
  }
  fail(ErrorKind::Value, "{}: '{}' is not one of this CPU's targets ({})", source, name,
       fmt::format("{}", fmt::join(target_names(), ", ")));
}

}  // namespace ndloom::cpu
