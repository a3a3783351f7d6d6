#pragma once

#include <string>
#include <string_view>
#include <vector>

// Libraries that are loaded at run time, so that one build serves machines with and without them.
namespace ndloom::gpu {

/// Loaded for good.
class Library {
 public:
  /// Throws if the system's search does not find it.
  static Library open(const std::string& file);
  /// One of CUDA's libraries, such as `nvrtc`, from NVIDIA's Python packages, a toolkit or the
  /// system. The newest that is no newer than the CUDA release `newest` wins.
  static Library open_from_cuda(std::string_view name, int newest);

  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  Library(void* handle, std::string file) : handle_(handle), file_(std::move(file)) {}
  void* symbol(const char* name) const;

  void* handle_;
  std::string file_;
};

/// Folders that may hold NVIDIA's Python packages. Call before any device is used.
void set_package_roots(std::vector<std::string> roots);

/// Given a list of `FUNCTION(result, name, parameters...)`, defines a struct of function pointers.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDLOOM_POINTER(Result, name, ...) Result (*name)(__VA_ARGS__) = nullptr;
#define NDLOOM_BIND(Result, name, ...) library.bind(name, #name);
#define NDLOOM_FUNCTION_TABLE(Table, FUNCTIONS)                                              \
  struct Table {                                                                             \
    explicit Table(const Library& library){FUNCTIONS(NDLOOM_BIND)} FUNCTIONS(NDLOOM_POINTER) \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ndloom::gpu
