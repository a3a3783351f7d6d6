// The buffer protocol, which is how memory crosses to and from NumPy without importing it.

#include <algorithm>
#include <bit>
#include <memory>
#include <string_view>

#include "core/fail.h"
#include "data.h"
#include "interpreter.h"
#include "ndloom/creation.h"
#include "ndloom/manipulation.h"
#include "runtime/dlpack_layout.h"
#include "tensor/impl.h"

namespace ndloom::python {
namespace {

/// In the order of `DType`. The protocol has no code for bfloat16.
constexpr std::array<const char*, kDTypeCount> kFormats{"?", "b", "h",     "i", "l", "B",  "H", "I",
                                                        "L", "e", nullptr, "f", "d", "Zf", "Zd"};
static_assert(sizeof(long) == 8);

struct Format {
  DType dtype;
  bool swapped;
};

Format parse_format(const Py_buffer& view) {
  const std::string_view whole = view.format == nullptr ? "B" : view.format;
  const std::string_view code =
      whole.substr(std::min(whole.find_first_not_of("@=<>!"), whole.size()));
  const std::string_view foreign = std::endian::native == std::endian::little ? ">!" : "<";
  const bool swapped = view.itemsize > 1 && whole.find_first_of(foreign) == 0;
  const auto is_one_of = [&](std::string_view codes) {
    return code.size() == 1 && codes.find(code[0]) != std::string_view::npos;
  };
  for (std::size_t i = 0; i < kDTypeCount; ++i) {
    const auto dtype = static_cast<DType>(i);
    if (kFormats[i] == nullptr || itemsize(dtype) != view.itemsize) continue;
    if (is_integer(dtype) ? is_one_of(is_unsigned(dtype) ? "BHILQN" : "bhilqn")
                          : code == kFormats[i]) {
      return {dtype, swapped};
    }
  }
  fail(ErrorKind::DType, "asarray: no dtype matches the buffer's format '{}'", whole);
}

/// Why kernels could not use the memory as it is; empty if they can.
std::string_view obstacle_to_sharing(const Py_buffer& view, Format format) {
  if (format.swapped) return "its byte order is not this machine's";
  if (view.len == 0) return {};
  if (reinterpret_cast<std::uintptr_t>(view.buf) % itemsize(real_dtype(format.dtype)) != 0) {
    return "it is not aligned";
  }
  for (int axis = 0; axis < view.ndim && view.strides != nullptr; ++axis) {
    if (view.shape[axis] > 1 && view.strides[axis] % view.itemsize != 0) {
      return "its strides are not whole elements";
    }
  }
  return {};
}

Tensor copy_bytes(const Py_buffer& view, const Shape& shape, Format format) {
  Tensor result = empty(shape, format.dtype);
  const std::shared_ptr<void> memory = result.share();
  if (PyBuffer_ToContiguous(memory.get(), &view, view.len, 'C') != 0) throw nb::python_error();
  auto* bytes = static_cast<std::byte*>(memory.get());
  const std::int64_t part = itemsize(real_dtype(format.dtype));
  for (std::int64_t at = 0; format.swapped && at < view.len; at += part) {
    std::reverse(bytes + at, bytes + at + part);
  }
  return result;
}

struct Export {
  std::shared_ptr<void> memory;
  SmallVector<Py_ssize_t, 4> shape;
  SmallVector<Py_ssize_t, 4> strides;
};

/// Why the tensor cannot be exported as `flags` asks; null if it can.
const char* obstacle_to_export(const Tensor& x, int flags) {
  const auto asks = [&](int request) { return (flags & request) == request; };
  if (x.device().is_meta()) return "a tensor on meta has no values";
  if (!x.device().is_cpu()) return "the tensor is on a GPU; move it to the cpu first";
  if (x.dtype() == DType::BFloat16) return "NumPy has no bfloat16; convert to float32 first";
  if (asks(PyBUF_WRITABLE) && !dlpack::exports_writable(x))
    return "the tensor cannot be exported writable";
  const bool row_major = x.is_contiguous();
  const auto column_major = [&] { return x.detach().T().is_contiguous(); };
  if (((!asks(PyBUF_STRIDES) || asks(PyBUF_C_CONTIGUOUS)) && !row_major) ||
      (asks(PyBUF_F_CONTIGUOUS) && !column_major()) ||
      (asks(PyBUF_ANY_CONTIGUOUS) && !row_major && !column_major())) {
    return "the tensor is not contiguous";
  }
  return nullptr;
}

}  // namespace

Tensor import_buffer(PyObject* object, std::optional<bool> copy) {
  const std::shared_ptr<Py_buffer> view(new Py_buffer{}, [](Py_buffer* held) {
    in_interpreter([&] {
      const nb::gil_scoped_acquire gil;
      PyBuffer_Release(held);
    });
    delete held;
  });
  if (PyObject_GetBuffer(object, view.get(), PyBUF_RECORDS_RO) != 0) throw nb::python_error();
  const Format format = parse_format(*view);
  const Shape shape(view->shape, view->shape + view->ndim);
  const std::string_view obstacle = obstacle_to_sharing(*view, format);
  if (!obstacle.empty() && copy == false) {
    fail(ErrorKind::Value, "asarray: the array cannot be shared without a copy: {}", obstacle);
  }
  // NumPy's scalars offer a read-only buffer, but stand for a value.
  const bool is_scalar = view->ndim == 0 && view->readonly != 0 && copy != false;
  if (!obstacle.empty() || is_scalar) return copy_bytes(*view, shape, format);

  ForeignMemory memory{view->buf,           shape,    std::nullopt, format.dtype, Device::cpu(),
                       view->readonly != 0, [view] {}};
  if (view->strides != nullptr) {
    Strides& strides = memory.strides.emplace(view->strides, view->strides + view->ndim);
    for (std::int64_t& stride : strides) stride /= view->itemsize;
  }
  const Tensor shared = from_memory(std::move(memory));
  return copy == true ? ndloom::copy(shared) : shared;
}

int export_buffer(PyObject* self, Py_buffer* view, int flags) {
  const TensorObject& object = *as_tensor_object(self);
  const Tensor x = object.held();
  view->obj = nullptr;
  return guarded(*object.dialect, -1, [&] {
    if (const char* obstacle = obstacle_to_export(x, flags)) {
      PyErr_SetString(PyExc_BufferError, obstacle);
      return -1;
    }
    const std::int64_t element = itemsize(x.dtype());
    auto held =
        std::make_unique<Export>(Export{x.share(), {x.shape().begin(), x.shape().end()}, {}});
    for (const std::int64_t stride : x.strides()) held->strides.push_back(stride * element);
    const auto asks = [&](int request) { return (flags & request) == request; };
    // NOLINTNEXTLINE(cppcoreguidelines-pro-type-const-cast): the protocol never writes it.
    char* format = const_cast<char*>(kFormats[static_cast<std::size_t>(x.dtype())]);
    *view = {.buf = held->memory.get(),
             .obj = Py_NewRef(self),
             .len = x.size() * element,
             .itemsize = element,
             .readonly = dlpack::exports_writable(x) ? 0 : 1,
             .ndim = asks(PyBUF_ND) ? static_cast<int>(x.ndim()) : 1,
             .format = asks(PyBUF_FORMAT) ? format : nullptr,
             .shape = asks(PyBUF_ND) ? held->shape.data() : nullptr,
             .strides = asks(PyBUF_STRIDES) ? held->strides.data() : nullptr,
             .suboffsets = nullptr,
             .internal = held.release()};
    return 0;
  });
}

void release_exported_buffer(PyObject* /*self*/, Py_buffer* view) {
  delete static_cast<Export*>(view->internal);
}

}  // namespace ndloom::python
