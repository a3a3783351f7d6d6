#pragma once

#include <map>
#include <tuple>
#include <unordered_map>

#include "io/containers/pickle/graph.h"
#include "io/formats/float8.h"
#include "io/stream/loader.h"

namespace ndloom::io::pickle {

/// What each persistent id stands for: a storage as a vector, or in a tar file a tensor.
using Externals = std::unordered_map<const Object*, SavedTensor>;

/// Whether an object is a call or a name that `ArrayBuilder` gives no meaning.
bool is_record(const Object& object);

/// Gives calls their meaning: the tensors of PyTorch, NumPy and MXNet, and devices. A call that is
/// referred to twice gives one tensor.
class ArrayBuilder {
 public:
  ArrayBuilder(Loader& loader, const Externals& externals)
      : loader_(loader), externals_(externals) {}

  /// `object` is a call, a global or a persistent id, and no record.
  const Value& build(const Object& object);

 private:
  Value interpret(const Object& object);
  SavedTensor tensor_of(const Object& object);
  SavedTensor torch_tensor(Name function, const Object& arguments);
  SavedTensor strided_tensor(Name function, const Object& arguments);
  Tensor widened(const Tensor& storage, const Global& dtype);
  SavedTensor device_tensor(const Object& arguments);
  Tensor with_flags(const Tensor& stored, const Object& flags);
  SavedTensor sparse_tensor(const Object& arguments);
  SavedTensor parameter(const Object& call);
  SavedTensor tensor_with_attributes(const Object& call);
  void warn_of_attributes(const Object* state);

  Loader& loader_;
  const Externals& externals_;
  std::unordered_map<const Object*, Value> built_;
  /// By storage, offset, length and type, so that views go on sharing memory.
  std::map<std::tuple<const Storage*, std::int64_t, std::int64_t, const Float8*>, Tensor> widened_;
  int depth_ = 0;
};

}  // namespace ndloom::io::pickle
