#include "gpu/source.h"

#include <array>

#include "core/fail.h"

namespace ndloom::gpu {
namespace {

struct Expressions {
  std::string_view real;
  std::string_view integer;
  std::string_view complex;

  std::string_view for_dtype(DType dtype) const {
    const std::string_view special = is_complex(dtype) ? complex : is_float(dtype) ? real : integer;
    return special.empty() ? real : special;
  }
};

#define GPU(...) \
  Expressions { __VA_ARGS__ }
#define NDLOOM_ROW(Name, name, arity, accepted, result, summary, gpu, gradient) gpu,
constexpr std::array kExpressions{NDLOOM_ELEMENTWISE_OPS(NDLOOM_ROW)};

std::string replace_all(std::string_view pattern, std::string_view what, std::string_view with) {
  std::string result;
  for (std::size_t found = pattern.find(what); found != std::string_view::npos;
       found = pattern.find(what)) {
    result.append(pattern.substr(0, found)).append(with);
    pattern.remove_prefix(found + what.size());
  }
  return result.append(pattern);
}

std::string suffix(DType dtype) { return text("_{}", type_name(dtype)); }

/// The table's `U`. Narrow integers would be promoted to a signed type, so they use 32 bits.
DType companion_dtype(DType dtype) {
  if (is_inexact(dtype)) return real_dtype(dtype);
  return itemsize(dtype) == 8 ? DType::UInt64 : DType::UInt32;
}

std::string clamped_integer(DType from, DType to) {
  const int bits = 8 * static_cast<int>(itemsize(to)) - (is_unsigned(to) ? 0 : 1);
  const std::string most = text("({})0x{:x}", type_name(to), ~std::uint64_t{0} >> (64 - bits));
  const std::string above = text("({})0x1p{}", type_name(from), bits);
  return text("a != a ? 0 : a >= {0} ? {1} : a <= {2} ? {3} : ({4})a", above, most,
              is_unsigned(to) ? "0" : "-" + above, is_unsigned(to) ? "0" : "-" + most + " - 1",
              type_name(to));
}

}  // namespace

std::string_view type_name(DType dtype) {
  static constexpr std::array<std::string_view, kDTypeCount> kNames{
      "b8",  "i8",  "i16",  "i32", "i64", "u8",  "u16", "u32",
      "u64", "f16", "bf16", "f32", "f64", "c64", "c128"};
  return kNames[static_cast<std::size_t>(dtype)];
}

std::string substitute(std::string_view pattern, std::string_view replacement) {
  return replace_all(pattern, "$", replacement);
}

std::string Functions::text() const { return std::string(prelude_source()) + text_; }

std::string Functions::define(std::string name, DType result, std::string_view parameters,
                              std::string_view body) {
  if (defined_.insert(name).second) {
    text_ +=
        ndloom::text("FUNCTION {} {}({}) {{ {} }}\n", type_name(result), name, parameters, body);
  }
  return name;
}

void Functions::define_helpers(DType dtype) {
  if (!defined_.insert(suffix(dtype)).second) return;
  text_ += ndloom::text("typedef {0} T_{0};\ntypedef {1} U_{0};", type_name(dtype),
                        type_name(companion_dtype(dtype)));
  text_ += substitute(helper_source(kind_of(dtype)), suffix(dtype));
}

std::string Functions::operation(kernel::Op op, DType dtype) {
  const kernel::OpInfo& info = kernel::info(op);
  const std::string_view pattern = kExpressions[static_cast<std::size_t>(op)].for_dtype(dtype);
  if (pattern.find('$') != std::string_view::npos) define_helpers(dtype);
  std::string expression = substitute(replace_all(pattern, "C(", "make$("), suffix(dtype));
  expression = replace_all(expression, "IS_BOOL", dtype == DType::Bool ? "1" : "0");
  const DType result = info.result_dtype(dtype);
  if (result == DType::Bool) expression = "(" + expression + ") != 0";

  std::string parameters;
  for (std::size_t i = 0; i < info.arity; ++i) {
    parameters += ndloom::text("{}{} {:c}", i == 0 ? "" : ", ",
                               type_name(kernel::argument_dtype(op, i, dtype)), int{'a'} + i);
  }
  return define(ndloom::text("op_{}{}", info.name, suffix(dtype)), result, parameters,
                ndloom::text("typedef {} T; typedef {} U; return {};", type_name(dtype),
                             type_name(companion_dtype(dtype)), expression));
}

std::string Functions::cast_expression(DType from, DType to) {
  if (from == to) return "a";
  if (is_half(from)) {
    return cast(DType::Float32, to) +
           (from == DType::Float16 ? "(half_to_float(a))" : "(as_float((u32)a << 16))");
  }
  if (to == DType::Bool) return is_complex(from) ? "a.x != 0 || a.y != 0" : "a != 0";
  if (is_complex(to)) return "make" + suffix(to) + (is_complex(from) ? "(a.x, a.y)" : "(a, 0)");
  if (is_complex(from)) return cast(real_dtype(from), to) + "(a.x)";
  if (is_half(to)) {
    return std::string(to == DType::Float16 ? "float_to_half" : "float_to_bfloat") +
           (from == DType::Float32 ? "(a)" : "(round_to_odd((f64)a))");
  }
  if (is_float(from) && is_integer(to)) return clamped_integer(from, to);
  return ndloom::text("({})a", type_name(to));
}

std::string Functions::cast(DType from, DType to) {
  return define(ndloom::text("{}_to_{}", type_name(from), type_name(to)), to,
                ndloom::text("{} a", type_name(from)), "return " + cast_expression(from, to) + ";");
}

std::string Functions::from_words(DType dtype) {
  std::string expression = ndloom::text("({})a", type_name(dtype));
  if (dtype == DType::Float32) expression = "as_float((u32)a)";
  if (dtype == DType::Float64) expression = "as_double(a)";
  if (dtype == DType::Complex64)
    expression = "make_c64(as_float((u32)a), as_float((u32)(a >> 32)))";
  if (dtype == DType::Complex128) expression = "make_c128(as_double(a), as_double(b))";
  return define("words_to" + suffix(dtype), dtype, "i64 a, i64 b", "return " + expression + ";");
}

}  // namespace ndloom::gpu
