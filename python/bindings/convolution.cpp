#include "ndloom/convolution.h"

#include "adapter.h"
#include "core/fail.h"
#include "module.h"

namespace ndloom::python {
namespace {

using namespace nb::literals;

/// Numbers, or the name of a rule.
using ConvPadding = std::variant<std::string_view, Typed<Dims>>;

template <class Options>
Options with_conv_padding(Options options, const ConvPadding& padding, std::string_view operation) {
  if (const auto* name = std::get_if<std::string_view>(&padding)) {
    if (*name != "same" && *name != "valid") {
      fail(ErrorKind::Value, "{}: padding must be numbers, 'same' or 'valid', not '{}'", operation,
           *name);
    }
    options.same = *name == "same";
  } else {
    options.padding = to_dims(std::get<Typed<Dims>>(padding).object, operation);
  }
  return options;
}

}  // namespace

void bind_convolution(nb::module_& module, nb::module_& /*parts*/) {
  define(
      module, "conv",
      +[](const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
          const Dims& stride, const ConvPadding& padding, const Dims& after,
          std::string_view padding_mode, const Dims& dilation, std::int64_t groups) {
        const ConvOptions options{.stride = stride,
                                  .padding_after = after,
                                  .padding_mode = padding_mode,
                                  .dilation = dilation,
                                  .groups = groups};
        return conv(x, weight, bias, with_conv_padding(options, padding, "conv"));
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), nb::kw_only(), "stride"_a = 1, "padding"_a = 0,
      "padding_after"_a = nb::tuple(), "padding_mode"_a = "zeros", "dilation"_a = 1, "groups"_a = 1,
      "Correlates x, of shape ([batch,] channels, ...), with a `weight` of shape (out channels, "
      "channels / groups, ...) along one to three axes.\n\n"
      "`padding` goes before each axis, and after it too unless `padding_after` is given. 'same' "
      "makes a length ceil(length / stride), and 'valid' is none. `padding_mode` is 'zeros', "
      "'reflect', 'replicate' or 'circular'.");
  define(
      module, "conv_transpose",
      +[](const Tensor& x, const Tensor& weight, const std::optional<Tensor>& bias,
          const Dims& stride, const ConvPadding& padding, const Dims& after,
          const Dims& output_padding, const Dims& dilation, std::int64_t groups) {
        const ConvTransposeOptions options{.stride = stride,
                                           .padding_after = after,
                                           .output_padding = output_padding,
                                           .dilation = dilation,
                                           .groups = groups};
        return conv_transpose(x, weight, bias,
                              with_conv_padding(options, padding, "conv_transpose"));
      },
      "x"_a, "weight"_a, "bias"_a = nb::none(), nb::kw_only(), "stride"_a = 1, "padding"_a = 0,
      "padding_after"_a = nb::tuple(), "output_padding"_a = 0, "dilation"_a = 1, "groups"_a = 1,
      "The gradient of `conv` with respect to its input, plus `bias`. `weight` has the shape "
      "(channels, out channels / groups, ...).\n\n"
      "The padding is cut from the result, and 'same' makes a length length * stride. "
      "`output_padding` lengthens each axis at its end.");
}

}  // namespace ndloom::python
