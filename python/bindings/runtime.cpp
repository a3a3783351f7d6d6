#include "ndloom/runtime.h"

#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include "arguments.h"
#include "core/fail.h"
#include "cpu/lapack.h"
#include "gpu/nvrtc.h"
#include "interpreter.h"
#include "module.h"

namespace ndloom::python {

using namespace nb::literals;

void bind_runtime(nb::module_& module) {
  module.def("synchronize", [](ClassArgument cls) { return call(*cls.dialect, synchronize); });
  module.def(
      "wait", [](const TensorArgument& x) { return call(x.dialect(), [&] { x.tensor().wait(); }); },
      "x"_a, "Waits until the elements are computed.");
  module.def(
      "explain", [](const TensorArgument& x) { return explain(x.tensor()); }, "x"_a,
      "The passes over memory that computing `x` now would take, as text.");
  module.def("get_num_threads", get_num_threads, "How many threads share large work.");
  module.def("set_num_threads", set_num_threads, "count"_a,
             "Sets how many threads share large work. Results do not depend on it.");
  module.def(
      "get_engine", [] { return get_engine() == Engine::Sync ? "sync" : "fused"; },
      "The engine in use: 'fused' or 'sync'.");
  module.def(
      "set_engine",
      [](std::string_view name) {
        if (name != "fused" && name != "sync") {
          fail(ErrorKind::Value, "set_engine: '{}' is neither 'fused' nor 'sync'", name);
        }
        set_engine(name == "sync" ? Engine::Sync : Engine::Fused);
      },
      "name"_a, "'sync' finishes each operation at its call. 'fused' gives the same bits sooner.");
  module.def("simd_targets", simd_targets,
             "The instruction sets that this CPU can run, best first.");
  module.def("get_simd_target", get_simd_target, "The instruction set in use.");
  module.def("set_simd_target", set_simd_target, "name"_a, "Chooses one of `simd_targets()`.");
  module.def(
      "memory_stats",
      [](nb::handle device) {
        const MemoryStats stats = memory_stats(to_device(device).value_or(Device::cpu()));
        nb::dict result;
        result["in_use"] = stats.in_use;
        result["peak"] = stats.peak;
        result["cached"] = stats.cached;
        result["allocations"] = stats.allocations;
        return result;
      },
      "device"_a = nb::none(),
      "Bytes `in_use`, at their `peak` and `cached`, and the count of `allocations`. On the CPU "
      "only buffers above 64 KiB count.");
  module.def(
      "reset_peak_memory",
      [](nb::handle device) { reset_peak_memory(to_device(device).value_or(Device::cpu())); },
      "device"_a = nb::none(), "Makes the `peak` of `memory_stats` start over.");
  module.def("num_gpus", num_gpus, "How many GPUs can be used.");
  module.def("set_bundled_lapack", cpu::lapack::set_bundled_library);
  module.def("lapack_name", cpu::lapack::library_name);
  module.def("set_warning_class", [](nb::handle category) {
    static nb::handle chosen;
    chosen = category.inc_ref();
    set_warning_handler([](const std::string& message) {
      const auto warn = [&] { return PyErr_WarnEx(chosen.ptr(), message.c_str(), 2); };
      if (in_interpreter(warn) != 0) throw nb::python_error();
    });
  });
  module.def("describe_gpus", describe_gpus);
  module.def("set_package_roots", gpu::set_package_roots);
  module.def("compile_for_cuda", [](const std::string& source, int architecture, int release) {
    const gpu::Nvrtc compiler(release);
    if (!compiler.version().starts_with(text("{}.", release)))
      fail(ErrorKind::Device, "NVRTC {} was not found", release);
    const std::string binary = compiler.compile(source, architecture);
    return nb::bytes(binary.data(), binary.size());
  });
  module.def("get_printoptions", [] {
    const PrintOptions options = get_printoptions();
    return nb::make_tuple(options.precision, options.threshold, options.edge_items,
                          options.line_width, options.scientific);
  });
  module.def(
      "set_printoptions",
      [](std::optional<int> precision, std::int64_t threshold, std::int64_t edge_items,
         std::int64_t line_width, std::optional<bool> scientific) {
        set_printoptions({precision, threshold, edge_items, line_width, scientific});
      },
      nb::arg().none(), nb::arg(), nb::arg(), nb::arg(), nb::arg().none());
  module.def("empty_cache", empty_cache, "Returns every device's cached buffers to the system.");
}

}  // namespace ndloom::python
