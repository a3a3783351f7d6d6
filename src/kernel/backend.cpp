#include "kernel/backend.h"

#include "kernel/program_builder.h"

namespace ndloom::kernel {

void Backend::run_series(const Series& series) {
  for (Storage* temporary : series.temporaries) temporary->allocate();
  for (const Program& program : series.programs) run(program);
}

void Backend::run_one(const Operation& operation) {
  Program program;
  ProgramBuilder builder(program, operation.domain().shape);
  builder.add(operation, true);
  builder.finish();
  run(program);
}

}  // namespace ndloom::kernel
