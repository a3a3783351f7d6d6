#include "engine/window.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "engine/engine.h"
#include "engine/explain.h"
#include "engine/scheduler.h"

namespace ndloom::engine {
namespace {

/// The window may keep alive this many bytes that nothing else refers to, or this many times its
/// largest storage.
constexpr std::size_t kOrphanBytes = std::size_t{32} << 20;
constexpr std::size_t kOrphanArrays = 3;

}  // namespace

Window& Window::instance() {
  // Never destroyed: tensors with static lifetime may outlive any destructor order.
  static auto* const window = new Window;
  return *window;
}

bool Window::add(kernel::Operation operation) {
  const std::scoped_lock lock(mutex_);
  const bool flushed = make_room();
  if (operation.reduction == nullptr) {
    for (std::size_t i = 0; i < operation.arity(); ++i) fold_constant(operation.arguments[i]);
  }
  append(operation, {&operation.out, 1});
  return flushed;
}

void Window::add(const kernel::Primitive& primitive) {
  const std::scoped_lock lock(mutex_);
  drop_dead();
  make_room();
  const InstructionSet earlier = with_epilogues(order_, primitives_among(order_));
  const Instruction& added = append(primitive, primitive.outputs);
  const bool has_large_tiles =
      primitive.kind().finishes_tiles && primitive.output().size >= kInlineWork;
  const bool waits =
      primitive.device().is_cpu() && (has_large_tiles || primitive.work() > kLightWork);
  schedule(earlier | (waits ? added.follows : added.bit));
}

bool Window::reserve(std::size_t count) {
  const std::scoped_lock lock(mutex_);
  if (order_.size() + count <= kCapacity) return false;
  drop_dead();
  schedule(occupied_);
  return true;
}

bool Window::make_room() {
  if (order_.size() < kCapacity && !keeps_too_much_alive()) return false;
  drop_dead();
  if (order_.size() <= kCapacity * 3 / 4 && !keeps_too_much_alive()) return false;
  schedule(occupied_);
  return true;
}

template <class Call>
const Instruction& Window::append(const Call& call, kernel::Arrays outputs) {
  for (const Array* output : outputs) {
    Storage& out = *output->storage;
    if (out.activity() == 0 && out.data() == nullptr) out.window.unborn = true;
  }
  const int slot = std::countr_one(occupied_);
  Instruction& added = slots_[slot].emplace(call, InstructionSet{1} << slot);
  for (const Instruction* earlier : order_) added.relate_to(*earlier);
  occupied_ |= added.bit;
  order_.push_back(&added);
  return added;
}

/// A storage that is waiting to be filled reads as its constant, in any shape, and so need never
/// be filled at all.
void Window::fold_constant(kernel::Argument& argument) const {
  const Storage* storage = argument.storage();
  if (storage == nullptr || (storage->activity() & Storage::kWindowWrites) == 0) return;
  for (std::size_t i = order_.size(); i-- > 0;) {
    if (!order_[i]->writes(storage)) continue;
    const kernel::Argument& constant = order_[i]->operation().arguments[0];
    if (order_[i]->fills_storage() && constant.dtype() == argument.dtype()) argument = constant;
    return;
  }
}

bool Window::keeps_too_much_alive() const {
  std::size_t orphaned = 0;
  std::size_t largest = 0;
  SmallVector<Storage*, 32> counted;
  const auto count = [&](Storage& storage) {
    largest = std::max(largest, storage.bytes());
    if (storage.window.unborn || storage.window.counted || storage.handles() > 0) return;
    counted.push_back(&storage);
    storage.window.counted = true;
    orphaned += storage.bytes();
  };
  for (const Instruction* instruction : order_) {
    for (const Array* input : instruction->inputs()) count(*input->storage);
    for (const Array* output : instruction->outputs()) count(*output->storage);
  }
  for (Storage* storage : counted) storage->window.counted = false;
  return orphaned > std::max(kOrphanBytes, kOrphanArrays * largest);
}

InstructionSet Window::users_of(const Storage& storage, std::uint64_t uses) const {
  const bool readers = (uses & Storage::kWindowReads) != 0;
  InstructionSet users = 0;
  for (const Instruction* instruction : order_) {
    if (instruction->writes(&storage) || (readers && instruction->reads(&storage))) {
      users |= instruction->bit;
    }
  }
  return users;
}

void Window::flush(const Storage& storage, std::uint64_t uses) {
  const std::scoped_lock lock(mutex_);
  drop_dead();
  schedule(users_of(storage, uses));
}

void Window::flush_expiring(const Storage& storage) {
  const std::scoped_lock lock(mutex_);
  drop_dead();
  schedule(users_of(storage, 0), true);
}

void Window::flush_all() {
  const std::scoped_lock lock(mutex_);
  drop_dead();
  schedule(occupied_);
}

std::string Window::explain(const Storage& storage) {
  const std::scoped_lock lock(mutex_);
  drop_dead();
  return describe(order_, plan(users_of(storage, 0), false));
}

void Window::drop_dead() { remove(dead_instructions(order_)); }

std::vector<Pass> Window::plan(InstructionSet wanted, bool all_expire) const {
  InstructionSet expiring = 0;
  for (const Instruction* instruction : order_) {
    const bool expires =
        all_expire || instruction->out().window.expiring.load(std::memory_order_relaxed);
    if (expires && !instruction->has_stayed) expiring |= instruction->bit;
  }
  return plan_passes(order_, wanted, expiring);
}

void Window::schedule(InstructionSet wanted, bool all_expire) {
  if (wanted == 0) return;
  std::vector<Pass> passes = plan(wanted, all_expire);
  for (auto first = passes.begin(); first != passes.end();) {
    const auto last = std::find_if_not(first + 1, passes.end(), std::mem_fn(&Pass::continues));
    // The task marks its storages before the instructions let go, so they never look idle.
    Scheduler::instance().add(make_task({first, last}));
    for (; first != last; ++first) {
      for (Instruction* instruction : order_) {
        instruction->has_stayed |= (first->staying & instruction->bit) != 0;
        if ((first->stored & instruction->bit) == 0) continue;
        for (const Array* output : instruction->outputs()) output->storage->window.unborn = false;
      }
      remove(first->members & ~first->staying);
    }
  }
}

void Window::remove(InstructionSet removed) {
  if (removed == 0) return;
  std::size_t kept = 0;
  for (Instruction* instruction : order_) {
    if ((removed & instruction->bit) != 0) {
      slots_[std::countr_zero(instruction->bit)].reset();
      continue;
    }
    instruction->reads_from &= ~removed;
    instruction->overwrites &= ~removed;
    instruction->follows &= ~removed;
    instruction->clashes &= ~removed;
    order_[kept++] = instruction;
  }
  order_.resize(kept);
  occupied_ &= ~removed;
}

}  // namespace ndloom::engine
