#include "core/shared_library.h"

#include <dlfcn.h>

#include "core/fail.h"

namespace ndloom {

void* try_to_load(const std::string& file) { return dlopen(file.c_str(), RTLD_NOW | RTLD_LOCAL); }

SharedLibrary SharedLibrary::open(const std::string& file) {
  void* handle = try_to_load(file);
  // NOLINTNEXTLINE(concurrency-mt-unsafe): glibc keeps this text per thread.
  if (handle == nullptr) fail(ErrorKind::Device, "{}", dlerror());
  return {handle, file};
}

void* SharedLibrary::symbol(const char* name) const {
  void* address = dlsym(handle_, name);
  if (address == nullptr) fail(ErrorKind::Device, "{} is too old: it lacks {}", file_, name);
  return address;
}

}  // namespace ndloom
