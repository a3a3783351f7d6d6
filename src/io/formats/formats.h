#pragma once

#include <optional>

#include "core/function_ref.h"
#include "io/stream/loader.h"
#include "io/stream/sink.h"

// Each format's reader and writer. A reader sets the format in the loader's `info`. A writer
// refuses what it cannot hold before it writes anything.
namespace ndloom::io {

namespace zip {
class Archive;
}

/// Tells the format by content, and calls its reader.
Value read_any(Loader& loader);

Value read_safetensors(Loader& loader);
void write_safetensors(Sink& sink, const Value& value);
/// For a file that starts with a brace. Nothing if it is not an index of shards.
std::optional<Value> read_index(Loader& loader, FunctionRef<Value(Loader&)> read_shard);

/// Nothing if the archive is not PyTorch's.
std::optional<Value> read_pytorch_zip(Loader& loader, const zip::Archive& archive);
/// A legacy PyTorch file if its first pickle says so, else a plain pickle.
Value read_pickles(Loader& loader);
Value read_pytorch_tar(Loader& loader);
void write_pytorch(Sink& sink, const Value& value);

Value read_mxnet(Loader& loader);
Value read_mxnet_record(Loader& loader, Cursor& cursor);
void write_mxnet(Sink& sink, const Value& value);
void write_mxnet_record(Sink& sink, const SavedTensor& array);

Value read_mindspore(Loader& loader);
void write_mindspore(Sink& sink, const Value& value);

Value read_npy(Loader& loader);
void write_npy(Sink& sink, const Value& value);
Value read_npz(Loader& loader, const zip::Archive& archive);
void write_npz(Sink& sink, const Value& value);

}  // namespace ndloom::io
