#pragma once

#include <string>
#include <utility>

// Libraries that are loaded at run time, so that one build serves machines with and without them.
namespace ndloom {

/// Loaded for good.
class SharedLibrary {
 public:
  /// Throws if the system's search does not find it.
  static SharedLibrary open(const std::string& file);
  SharedLibrary(void* handle, std::string file) : handle_(handle), file_(std::move(file)) {}

  template <class Function>
  void bind(Function*& function, const char* name) const {
    function = reinterpret_cast<Function*>(symbol(name));
  }

 private:
  void* symbol(const char* name) const;

  void* handle_;
  std::string file_;
};

/// Null if it cannot be loaded.
void* try_to_load(const std::string& file);

/// Given a list of `FUNCTION(result, name, parameters...)`, defines a struct of function pointers.
// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDLOOM_POINTER(Result, name, ...) Result (*name)(__VA_ARGS__) = nullptr;
#define NDLOOM_BIND(Result, name, ...) library.bind(name, #name);
#define NDLOOM_FUNCTION_TABLE(Table, FUNCTIONS)                                                    \
  struct Table {                                                                                   \
    explicit Table(const SharedLibrary& library){FUNCTIONS(NDLOOM_BIND)} FUNCTIONS(NDLOOM_POINTER) \
  }
// NOLINTEND(bugprone-macro-parentheses)

}  // namespace ndloom
