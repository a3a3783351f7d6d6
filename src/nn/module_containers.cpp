#include "core/fail.h"
#include "ndloom/nn/containers.h"

namespace ndloom::nn {

Layer::Held& Layer::held() const {
  if (held_ == nullptr) fail(ErrorKind::Value, "Layer: it was used after a move");
  return *held_;
}

void Layer::fail_as() const {
  fail(ErrorKind::Value, "Layer: it holds {}, which is not of the class asked for",
       held().module().describe());
}

Tensor Sequential::operator()(const Tensor& x) const {
  Tensor y = x;
  for (const Layer& layer : *this) y = layer(y);
  return y;
}

}  // namespace ndloom::nn
