#include "kernel/backend.h"

#include "core/fail.h"
#include "kernel/program_builder.h"

namespace ndloom::kernel {

void Backend::run_series(const Series& series) {
  for (Storage* temporary : series.temporaries) temporary->prepare_for_writing();
  for (const Program& program : series.programs) run(program);
}

void Backend::run_one(const Operation& operation) {
  Program program;
  ProgramBuilder builder(program, operation.domain().shape);
  builder.add(operation, true);
  builder.finish();
  run(program);
}

void Backend::run_primitive(const Primitive& primitive) {
  const Kernel* kernel = find_kernel(primitive.kind());
  if (kernel == nullptr) {
    fail(ErrorKind::Device, "{}: {} has no kernel for it", primitive.kind().name,
         primitive.device());
  }
  (*kernel)(primitive);
}

const Backend::Kernel* Backend::find_kernel(const Kind& kind) const {
  for (const auto& [own, kernel] : kernels_) {
    if (own == &kind) return &kernel;
  }
  return nullptr;
}

}  // namespace ndloom::kernel
