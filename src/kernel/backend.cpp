#include "kernel/backend.h"

#include "kernel/program_builder.h"

namespace ndloom::kernel {

void Backend::run_one(const Operation& operation) {
  Program program;
  ProgramBuilder builder(program, operation.domain().shape);
  builder.add(operation, true);
  builder.finish();
  run(program);
}

}  // namespace ndloom::kernel
