#include "cpu/scratch.h"

#include <array>
#include <vector>

namespace ndloom::cpu {

std::byte* scratch(ScratchUse use, std::size_t bytes) {
  struct alignas(64) Line {
    std::array<std::byte, 64> bytes;
  };
  thread_local std::array<std::vector<Line>, 6> areas;
  std::vector<Line>& area = areas[static_cast<std::size_t>(use)];
  const std::size_t lines = bytes / sizeof(Line) + 1;
  if (area.size() < lines) area.resize(lines);
  return area.front().bytes.data();
}

}  // namespace ndloom::cpu
