#pragma once

// Lets `std::format` print tensors, scalars, shapes, dtypes and devices; and {fmt} too, if that was
// included first. A number's specification, such as `{:.3f}`, suits a scalar or a tensor of one
// element; the others take a string's.

#include <string>
#include <string_view>
#include <version>

#include "ndloom/tensor.h"

#ifdef __cpp_lib_format
#include <format>
#endif

namespace ndloom::detail {

/// `Library::format(pattern, value)` formats a plain value.
template <class Library>
class Formatter {
 public:
  template <class Context>
  constexpr auto parse(Context& context) {
    auto end = context.begin();
    while (end != context.end() && *end != '}') ++end;
    specification_ = {context.begin(), end};
    return end;
  }

  template <class T, class Context>
  auto format(const T& value, Context& context) const {
    auto out = context.out();
    for (const char letter : written(value)) *out++ = letter;
    return out;
  }

 private:
  template <class T>
  std::string plain(const T& value) const {
    return Library::format(std::string("{:").append(specification_) + '}', value);
  }
  template <class T>
  std::string written(const T& value) const {
    return plain(to_string(value));
  }
  std::string written(const Tensor& x) const {
    return specification_.empty() ? to_string(x) : written(x.item());
  }
  std::string written(const Scalar& number) const {
    if (specification_.empty() || number.kind() == DTypeKind::Complex)
      return plain(to_string(number));
    if (!number.is_exact() || specification_.find_first_of(".eEfFgG") != std::string_view::npos)
      return plain(number.to<double>());
    return number.is_negative() ? plain(number.to<std::int64_t>())
                                : plain(number.to<std::uint64_t>());
  }

  std::string_view specification_;
};

}  // namespace ndloom::detail

// NOLINTBEGIN(bugprone-macro-parentheses)
#define NDLOOM_FORMATTER(library, Type)   \
  template <>                             \
  struct library::formatter<ndloom::Type> \
      : ndloom::detail::Formatter<ndloom::detail::With_##library> {}
#define NDLOOM_FORMATTERS(library)                                          \
  namespace ndloom::detail {                                                \
  struct With_##library {                                                   \
    template <class T>                                                      \
    static std::string format(const std::string& pattern, const T& value) { \
      return library::vformat(pattern, library::make_format_args(value));   \
    }                                                                       \
  };                                                                        \
  }                                                                         \
  NDLOOM_FORMATTER(library, Tensor);                                        \
  NDLOOM_FORMATTER(library, Scalar);                                        \
  NDLOOM_FORMATTER(library, Shape);                                         \
  NDLOOM_FORMATTER(library, DType);                                         \
  NDLOOM_FORMATTER(library, Device)
// NOLINTEND(bugprone-macro-parentheses)

#ifdef __cpp_lib_format
NDLOOM_FORMATTERS(std);
#endif
#ifdef FMT_VERSION
NDLOOM_FORMATTERS(fmt);
#endif

#undef NDLOOM_FORMATTERS
#undef NDLOOM_FORMATTER
