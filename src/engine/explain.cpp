#include "engine/explain.h"

#include <algorithm>

#include "core/fail.h"

namespace ndloom::engine {
namespace {

/// Calls results `t0`, `t1`, ... and the storages that were there before `in0`, `in1`, ...
class Names {
 public:
  std::string of_input(const Storage* storage) { return find_or_add(storage, "in", inputs_); }
  std::string of_result(const Storage* storage) { return find_or_add(storage, "t", results_); }

 private:
  struct Entry {
    const Storage* storage;
    std::string name;
  };

  std::string find_or_add(const Storage* storage, std::string_view prefix, int& count) {
    const auto found = std::ranges::find(entries_, storage, &Entry::storage);
    if (found != entries_.end()) return found->name;
    return entries_.emplace_back(Entry{storage, text("{}{}", prefix, count++)}).name;
  }

  std::vector<Entry> entries_;
  int inputs_ = 0;
  int results_ = 0;
};

std::string describe(const kernel::Argument& argument, Names& names) {
  if (argument.array == nullptr) {
    const Scalar value = decode(argument.constant.bytes.data(), argument.dtype());
    return value.kind() == DTypeKind::Float ? text("{:g}", value.to<double>()) : to_string(value);
  }
  return argument.storage() == nullptr ? "index" : names.of_input(argument.storage());
}

std::string describe(const kernel::Operation& operation, Names& names) {
  std::string arguments;
  for (std::size_t i = 0; i < operation.arity(); ++i) {
    arguments += (i == 0 ? "" : ", ") + describe(operation.arguments[i], names);
  }
  std::string_view function = kernel::info(operation.op).name;
  if (operation.reduction != nullptr) {
    function = to_string(operation.reduction->op);
  } else if (operation.op == kernel::Op::Positive) {
    function = to_string(operation.out->dtype);
  }
  return text("{} = {}({})", names.of_result(operation.out->storage), function, arguments);
}

std::string describe(const kernel::Primitive& primitive, Names& names) {
  std::string arguments;
  for (const Array* input : primitive.inputs) {
    arguments += (arguments.empty() ? "" : ", ") + names.of_input(input->storage);
  }
  std::string results;
  for (const Array* output : primitive.outputs) {
    results += (results.empty() ? "" : ", ") + names.of_result(output->storage);
  }
  return text("{} = {}({})", results, primitive.summary().operation, arguments);
}

std::string heading_of(const Pass& pass) {
  constexpr std::string_view kPattern = "{}: {} elements, reads {}, writes {}";
  if (const auto& primitive = pass.primitive) {
    return text(kPattern, pass.device, primitive->output().size, primitive->inputs.size(),
                primitive->outputs.size());
  }
  const kernel::Program& program = pass.program;
  return text(kPattern, pass.device, program.size, program.inputs.size(),
              program.outputs.size() + (program.reduced ? 1 : 0));
}

}  // namespace

std::string describe(Instructions window, const std::vector<Pass>& passes) {
  std::string description;
  Names names;
  int number = 0;
  for (const Pass& pass : passes) {
    description += text("{}pass {} on {}", number > 0 ? "\n\n" : "", number + 1, heading_of(pass));
    if (pass.continues) {
      const bool on_tiles = passes[number - 1].primitive != nullptr;
      description += text(", {} with pass {}", on_tiles ? "tile by tile" : "band by band", number);
    }
    ++number;
    for (const Instruction* instruction : window) {
      if ((pass.members & instruction->bit) == 0) continue;
      description += "\n  " + (pass.primitive ? describe(*pass.primitive, names)
                                              : describe(instruction->operation(), names));
      if ((pass.stored & instruction->bit) != 0) description += "  [stored]";
    }
  }
  return description;
}

}  // namespace ndloom::engine
