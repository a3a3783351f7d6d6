#pragma once

#include <cstddef>
#include <mutex>
#include <string>
#include <vector>

// What the stand-ins share. They read these variables:
//
// STAND_IN_CARDS   each card's architecture, such as "90 61"; by default one of 90
// STAND_IN_MEMORY  the mebibytes that all cards have together
// STAND_IN_LOG     a file that gets a line for each notable call
namespace stand_in {

void note(const std::string& line);

/// Of the card whose context is current; zero if there is none.
int architecture();
/// Takes memory that is never given back. False if there is not enough.
bool reserve(std::size_t bytes);

/// The host cannot touch device memory, except for what this has opened, while it lives.
class Access {
 public:
  Access();
  Access(const Access&) = delete;
  Access& operator=(const Access&) = delete;
  ~Access();

  /// False, and the context is lost, unless the bytes lie in one buffer and are aligned.
  bool open(const void* address, std::size_t bytes, std::size_t alignment);

 private:
  std::unique_lock<std::recursive_mutex> lock_;
  std::vector<std::pair<void*, std::size_t>> opened_;
};

}  // namespace stand_in
