#pragma once

#include <cstdint>
#include <string_view>

#include "kernel/primitive.h"

namespace ndloom::kernel {

enum class RecurrentCell : std::uint8_t { Tanh, Relu, Lstm, Gru };

constexpr std::int64_t gate_count(RecurrentCell cell) {
  if (cell == RecurrentCell::Lstm) return 4;
  return cell == RecurrentCell::Gru ? 3 : 1;
}

/// One layer in one direction.
struct RecurrentLayer {
  RecurrentCell cell;
  bool reversed;
  bool projects;
  std::int64_t units;
  /// Of the hidden state.
  std::int64_t width;

  std::int64_t gate_width() const { return gate_count(cell) * units; }
  /// A state is the hidden state, followed by an LSTM's cell.
  std::int64_t state_width() const { return width + (cell == RecurrentCell::Lstm ? units : 0); }
  /// What a step leaves for the gradient: the state before it, its activated gates, and `units`
  /// more for a GRU (the hidden term of its new gate) or a projection (what that multiplied).
  std::int64_t trace_width() const {
    return state_width() + gate_width() + (cell == RecurrentCell::Gru || projects ? units : 0);
  }

  std::int64_t work(const Operands& operands) const {
    const Shape& shape = operands.output().shape;
    return shape[0] * (shape[1] + 3) * gate_width() * (width + 32) / 16;
  }
};

/// Reads the gates' input terms `(steps, batch, gate_width)`, the first state, the int64 lengths,
/// the hidden bias, the hidden weight, and the projection if any. Writes the hidden states, the
/// last state, and perhaps the trace. The matrices may have any strides and a half type; all else
/// is row-major. Steps beyond a sequence's length give zeros.
struct Recurrence : RecurrentLayer {
  static constexpr std::string_view kName = "recurrence";

  static Summary summary(const Operands& operands) {
    return summarise_whole(std::string(kName), operands, operands.output().shape);
  }
};

/// Reads the gradients of the hidden states and of the last state, the lengths, the trace, the
/// hidden weight, and the projection if any. Writes the gradients of the input terms and of the
/// first state. A third output gets that of a GRU's hidden terms, or of a projection's products.
struct RecurrenceGradient : RecurrentLayer {
  static constexpr std::string_view kName = "recurrence_gradient";

  static Summary summary(const Operands& operands) {
    return summarise_whole(std::string(kName), operands, operands.output().shape);
  }
};

}  // namespace ndloom::kernel
