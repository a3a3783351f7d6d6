#include "gpu/generator.h"

#include <algorithm>
#include <array>
#include <bit>

#include "core/fail.h"
#include "core/geometry.h"

namespace ndloom::gpu {
namespace {

using kernel::Step;

/// Division is several times faster in 32 bits. Positions overshoot the size by less than this.
constexpr std::int64_t kMostNarrowPositions = std::int64_t{1} << 31;

template <class... Fields>
void append_to_key(std::string& key, Fields... fields) {
  (key.append(reinterpret_cast<const char*>(&fields), sizeof(fields)), ...);
}

}  // namespace

Generator::Generator(const kernel::Program& program, Launch& launch)
    : program_(program),
      wide_(program.size > kMostNarrowPositions),
      lengths_word_(launch.words.size()) {
  const auto count = [](const auto& list) { return static_cast<std::uint16_t>(list.size()); };
  append_to_key(key_, wide_, count(launch.words), count(program.shape), count(program.inputs),
                count(program.outputs), count(program.constants));
  for (const std::int64_t length : program.shape) launch.words.push_back(length);
  for (const kernel::Access& input : program.inputs) inputs_.push_back(add_access(input, launch));
  for (const kernel::Output& output : program.outputs) {
    outputs_.push_back(add_access(output.access, launch));
    append_to_key(key_, output.value);
  }
  constants_word_ = launch.words.size();
  for (const Element& constant : program.constants) {
    for (const auto word : std::bit_cast<std::array<std::int64_t, 2>>(constant.bytes)) {
      launch.words.push_back(word);
    }
  }
  for (const Step& step : program.steps) {
    append_to_key(key_, step.kind, step.op, step.dtype, step.source_dtype, step.arguments);
  }
}

Generator::Place Generator::add_access(const kernel::Access& access, Launch& launch) {
  Place place{Pattern::Strided, launch.words.size()};
  if (is_row_major(program_.shape, access.strides)) {
    place.pattern = Pattern::Contiguous;
  } else if (std::ranges::all_of(access.strides, [](auto stride) { return stride == 0; })) {
    place.pattern = Pattern::Uniform;
  }
  append_to_key(key_, place.pattern, access.dtype, access.storage != nullptr);
  if (access.storage != nullptr) launch.buffers.push_back(access.storage->data());
  launch.words.push_back(access.offset);
  if (place.pattern == Pattern::Strided) {
    for (const std::int64_t stride : access.strides) launch.words.push_back(stride);
  }
  return place;
}

std::string Generator::coordinates(std::string_view prefix, std::string_view position,
                                   std::size_t rank, std::size_t lengths) {
  if (rank == 0) return "";
  std::string code = text("INDEX {}0 = {};", prefix, position);
  for (std::size_t axis = rank - 1; axis > 0; --axis) {
    code += text(" const INDEX {0}{1} = {0}0 % (INDEX)W[{2}]; {0}0 /= (INDEX)W[{2}];", prefix, axis,
                 lengths + axis);
  }
  return code;
}

std::string Generator::strided_offset(std::string_view prefix, std::size_t rank,
                                      std::size_t first) {
  std::string code = text("W[{}]", first);
  for (std::size_t axis = 0; axis < rank; ++axis) {
    code += text(" + (i64){}{} * W[{}]", prefix, axis, first + 1 + axis);
  }
  return code;
}

std::string Generator::offset(const Place& place) const {
  if (place.pattern == Pattern::Contiguous) return text("W[{}] + (i64)i", place.word);
  return strided_offset("at", place.pattern == Pattern::Strided ? program_.shape.size() : 0,
                        place.word);
}

std::string Generator::load(std::size_t input) const {
  const std::string where = offset(inputs_[input]);
  return program_.inputs[input].storage == nullptr ? where : text("in{}[{}]", input, where);
}

std::string Generator::parameters() const {
  std::string code;
  for (std::size_t i = 0; i < inputs_.size(); ++i) {
    if (program_.inputs[i].storage == nullptr) continue;
    code += text("GLOBAL const {}* in{}, ", type_name(program_.inputs[i].dtype), i);
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    code += text("GLOBAL {}* out{}, ", type_name(program_.outputs[i].access.dtype), i);
  }
  return code;
}

std::string Generator::declarations(Functions& functions) const {
  std::string code = text("  typedef {} INDEX;\n", wide_ ? "u64" : "u32");
  for (std::size_t i = 0; i < program_.steps.size(); ++i) {
    const Step& step = program_.steps[i];
    if (step.kind != Step::Kind::Constant) continue;
    const std::size_t word = constants_word_ + 2 * static_cast<std::size_t>(step.arguments[0]);
    code += text("  const {} v{} = {}(W[{}], W[{}]);\n", type_name(step.dtype), i,
                 functions.from_words(step.dtype), word, word + 1);
  }
  return code;
}

std::string Generator::statement(Functions& functions, std::size_t step_index) const {
  const Step& step = program_.steps[step_index];
  if (step.kind == Step::Kind::Constant) return "";
  std::string value = text("loaded{}[u]", step_index);
  if (step.kind != Step::Kind::Load) {
    value = step.kind == Step::Kind::Cast ? functions.cast(step.source_dtype, step.dtype)
                                          : functions.operation(step.op, step.source_dtype);
    for (std::size_t i = 0; i < step.value_arguments(); ++i) {
      value += text("{}v{}", i == 0 ? "(" : ", ", step.arguments[i]);
    }
    value += ')';
  }
  return text("    const {} v{} = {};\n", type_name(step.dtype), step_index, value);
}

std::string Generator::unrolled(Functions& functions, std::string_view guard,
                                std::string_view position, std::string_view tail) const {
  std::string arrays;
  std::string loads;
  std::string work;
  for (std::size_t i = 0; i < program_.steps.size(); ++i) {
    const Step& step = program_.steps[i];
    work += statement(functions, i);
    if (step.kind != Step::Kind::Load) continue;
    arrays += text("  {} loaded{}[UNROLL];\n", type_name(step.dtype), i);
    loads += text("    loaded{}[u] = {};\n", i, load(step.arguments[0]));
  }
  for (std::size_t i = 0; i < outputs_.size(); ++i) {
    work += text("    out{}[{}] = v{};\n", i, offset(outputs_[i]), program_.outputs[i].value);
  }
  const std::string opening = text(
      "#pragma unroll\n  for (int u = 0; u < UNROLL; ++u) if ({}) {{\n    const INDEX i = {};\n    "
      "{}\n",
      guard, position, coordinates("at", "i", program_.shape.size(), lengths_word_));
  return text("{0}{1}{2}  }}\n{1}{3}    {4}\n  }}\n", arrays, opening, loads, work, tail);
}

void run_elementwise(Queue& queue, const kernel::Program& program) {
  Launch launch{ceil_div(program.size, kThreads * queue.unroll()), {}, {program.size}};
  const Generator generator(program, launch);
  const auto source = [&]() -> Queue::Source {
    Functions functions;
    std::string body = generator.declarations(functions);
    body += "  const INDEX first = (INDEX)GROUP * (THREADS * UNROLL) + THREAD;\n";
    body += generator.unrolled(functions, "first + u * THREADS < (INDEX)W[0]",
                               "first + u * THREADS", "");
    return {functions.text(), generator.parameters(), body};
  };
  queue.run("e" + generator.key(), source, launch);
}

}  // namespace ndloom::gpu
