#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "ndloom/nn/module.h"
#include "ndloom/recurrence.h"

/// The functions of `ndloom/recurrence.h` with their weights. The shapes are explained there.
namespace ndloom::nn {

enum class CellKind : std::uint8_t { RNN, LSTM, GRU };

struct RecurrentSettings {
  std::int64_t layers = 1;
  bool bias = true;
  bool batch_first = false;
  /// Applied in training mode to the output of each layer but the last.
  double dropout = 0;
  bool bidirectional = false;
  /// Only an LSTM takes this: the width to which its hidden state is narrowed.
  std::optional<std::int64_t> projection = std::nullopt;
  /// Only an RNN takes this, and then uses it in place of `tanh`.
  bool relu = false;
};

template <CellKind Kind>
class Recurrent : public Module {
 public:
  Recurrent(std::int64_t inputs, std::int64_t units, RecurrentSettings settings = {});
  Recurred operator()(const Tensor& x, const RecurrentState& state = {},
                      const std::optional<Tensor>& lengths = {}) const;
  Members members() override;
  std::string describe() const override;

  /// Those of each layer, and after them those of its backward direction.
  std::vector<RecurrentWeights> weights;

 private:
  RecurrentSettings settings_;
};
using RNN = Recurrent<CellKind::RNN>;
using LSTM = Recurrent<CellKind::LSTM>;
using GRU = Recurrent<CellKind::GRU>;

struct CellSettings {
  bool bias = true;
  /// Only an `RNNCell` takes this.
  bool relu = false;
};

/// One step of one layer.
template <CellKind Kind>
class RecurrentCell : public Module {
 public:
  RecurrentCell(std::int64_t inputs, std::int64_t units, CellSettings settings = {});
  RecurrentState operator()(const Tensor& x, const RecurrentState& state = {}) const;
  Members members() override;
  std::string describe() const override;

  RecurrentWeights weights;

 private:
  bool relu_;
};
using RNNCell = RecurrentCell<CellKind::RNN>;
using LSTMCell = RecurrentCell<CellKind::LSTM>;
using GRUCell = RecurrentCell<CellKind::GRU>;

}  // namespace ndloom::nn
