#include "io/stream/loader.h"

#include <algorithm>

#include "core/allocator.h"
#include "core/geometry.h"
#include "core/thread_pool.h"
#include "io/support/encoding.h"
#include "io/support/reject.h"
#include "io/value/tree.h"
#include "ndloom/autograd.h"
#include "tensor/impl.h"

namespace ndloom::io {
namespace {

constexpr std::int64_t kRepairGrain = 1 << 20;

template <class Word, class Change>
void change_each(std::byte* data, std::int64_t bytes, Change change) {
  auto* words = reinterpret_cast<Word*>(data);
  parallel_for(bytes / sizeof(Word), kRepairGrain, [&](std::int64_t begin, std::int64_t end) {
    std::transform(words + begin, words + end, words + begin, change);
  });
}

/// Puts elements into the form that kernels rely on: little-endian, and bools that are 0 or 1.
void repair(const Tensor& whole, DType dtype, bool big_endian) {
  std::byte* data = array_of(whole).data();
  const std::int64_t bytes = whole.size() * itemsize(whole.dtype());
  const std::int64_t swapped = big_endian ? itemsize(real_dtype(dtype)) : 1;
  if (dtype == DType::Bool) {
    change_each<std::uint8_t>(data, bytes, [](auto byte) { return byte != 0; });
  } else if (swapped == 2) {
    change_each<std::uint16_t>(data, bytes, [](auto word) { return __builtin_bswap16(word); });
  } else if (swapped == 4) {
    change_each<std::uint32_t>(data, bytes, [](auto word) { return __builtin_bswap32(word); });
  } else if (swapped == 8) {
    change_each<std::uint64_t>(data, bytes, [](auto word) { return __builtin_bswap64(word); });
  }
}

}  // namespace

void check_rank(std::int64_t rank) {
  if (rank < 0 || rank > static_cast<std::int64_t>(kMaxRank)) {
    corrupt("a tensor has {} axes, and the limit is {}", rank, kMaxRank);
  }
}

std::int64_t checked_bytes(const Shape& shape, DType dtype) {
  check_rank(std::ssize(shape));
  try {
    return checked_size(shape, "a tensor is impossible") * itemsize(dtype);
  } catch (const Error& error) {
    reject(Cause::Corrupt, error.what());
  }
}

Loader::Loader(Stream& stream, const LoadOptions& options, Mode mode)
    : options_(options),
      mode_(mode),
      stream_(stream),
      mapped_file_(options.mmap ? dynamic_cast<const FileReader*>(&stream) : nullptr),
      source_(stream),
      budget_(options.limits, source_.size()),
      transfers_(source_) {
  if (options.mmap && mapped_file_ == nullptr) {
    fail(ErrorKind::Value, "load: mmap needs the path of a local file, not {}", stream.name());
  }
  info_.length = source_.size();
}

void Loader::warn(std::string message) {
  if (std::find(warnings_.begin(), warnings_.end(), message) != warnings_.end()) return;
  warnings_.push_back(std::move(message));
}

void Loader::note_unknown_name(const std::string& name) {
  if (!unknown_names_.insert(name).second) return;
  if (options_.allow_name && !options_.allow_name(name)) {
    reject(Cause::Refused,
           text("the file needs {}, which is not among the names that this call allows; "
                "ndloom.load reads such an object as an inert record",
                quote(name)));
  }
  info_.unknown_names.push_back(name);
}

Value Loader::read_shard(const std::string& name, FunctionRef<Value(Loader&)> read) {
  std::unique_ptr<Stream> stream = stream_.open_shard(name);
  if (stream == nullptr) unsupported("it can be found only if the index is given by its path");
  auto loader = std::make_unique<Loader>(*stream, options_, mode_);
  const Shard& shard = shards_.emplace_back(Shard{name, std::move(stream), std::move(loader)});
  Value value = read(*shard.loader);
  FileInfo& found = shard.loader->info_;
  info_.format = found.format;
  info_.has_checksum = found.has_checksum && (info_.has_checksum || shards_.size() == 1);
  info_.metadata.merge(found.metadata);
  for (const std::string& unknown : found.unknown_names) note_unknown_name(unknown);
  for (const std::string& message : shard.loader->warnings_) warn(message);
  return value;
}

Tensor Loader::blank(const Shape& shape, DType dtype) {
  const std::int64_t bytes = checked_bytes(shape, dtype);
  budget_.claim_values(1);
  if (mode_ == Mode::Load) budget_.claim_bytes(bytes);
  // A listing's tensors never get a buffer, so they may be larger than memory.
  Tensor tensor = mode_ == Mode::Load
                      ? new_tensor(shape, dtype, Device::cpu(), "load")
                      : first_tensor(Storage::create(bytes, host_allocator(), sizeof(TensorImpl)),
                                     0, shape, row_major_strides(shape), dtype);
  buffers_.emplace(&storage_of(tensor), Buffer{tensor, dtype});
  return tensor;
}

Tensor Loader::take(Cursor& cursor, const Shape& shape, DType dtype) {
  Cursor elements = cursor.take(checked_bytes(shape, dtype), "a tensor");
  Tensor tensor = blank(shape, dtype);
  if (mode_ == Mode::List) return tensor;
  if (&cursor.source() == &source_) {
    transfers_.copy(extent_of(elements), storage_of(tensor), 0);
  } else {
    // Memory that is not the file itself will be gone by the time of the transfers.
    storage_of(tensor).prepare_for_writing();
    elements.read({array_of(tensor).data(), static_cast<std::size_t>(elements.remaining())});
  }
  return tensor;
}

void Loader::mark_big_endian(const Tensor& tensor) {
  buffers_.at(&storage_of(tensor)).big_endian = true;
}

Tensor Loader::view(const Tensor& window, DType dtype, std::int64_t offset, const Shape& shape,
                    const Strides& strides) {
  if (shape.size() != strides.size()) corrupt("shape {} has the strides {}", shape, strides);
  const Array& outer = array_of(window);
  Array array{outer.storage, 0, shape, strides, dtype};
  if (checked_bytes(shape, dtype) == 0) {
    array.strides = row_major_strides(shape);
  } else {
    DType& content = buffers_.at(outer.storage).dtype;
    if (content == DType::UInt8) content = dtype;
    const std::int64_t start = outer.offset * itemsize(outer.dtype);
    if (content != dtype || start % itemsize(dtype) != 0) {
      corrupt("one storage holds both {} and {}", content, dtype);
    }
    const std::int64_t available = outer.size * itemsize(outer.dtype) / itemsize(dtype);
    std::int64_t last = offset < 0 ? available : offset;
    for (std::size_t axis = 0; axis < shape.size(); ++axis) {
      if (strides[axis] < 0) corrupt("a tensor has the strides {}", strides);
      last = saturating_sum(last, saturating_product(shape[axis] - 1, strides[axis]));
      // Along an axis of length one any stride is valid, but a huge one would overflow later.
      array.strides[axis] = std::min(strides[axis], available);
    }
    if (last >= available) {
      corrupt("a tensor of shape {}, strides {} and offset {} lies outside its {} elements", shape,
              strides, offset, available);
    }
    array.offset = start / itemsize(dtype) + offset;
  }
  budget_.claim_values(1);
  return laid_out(window, std::move(array));
}

void Loader::fill(const LoadOptions& options) {
  if (mapped_file_ != nullptr) map_file();
  for (auto& [storage, buffer] : buffers_) storage_of(buffer.whole).prepare_for_writing();
  transfers_.run(options);
  for (auto& [storage, buffer] : buffers_) repair(buffer.whole, buffer.dtype, buffer.big_endian);
  for (const std::function<void()>& step : steps_) step();
}

/// Progress runs once over them all.
void Loader::fill_shards() {
  std::int64_t total = 0;
  for (const Shard& shard : shards_) total += shard.loader->transfers_.total_bytes();
  std::int64_t earlier = 0;
  LoadOptions options{.verify_checksums = options_.verify_checksums};
  options.progress = [&](std::int64_t done, std::int64_t /*total*/) {
    if (options_.progress) options_.progress(earlier + done, total);
  };
  for (const Shard& shard : shards_) {
    in_context("the shard " + quote(shard.name), [&] { shard.loader->fill(options); });
    earlier += shard.loader->transfers_.total_bytes();
    buffers_.merge(shard.loader->buffers_);
  }
}

void Loader::finish(Value& root) {
  const NoGrad no_grad;
  shards_.empty() ? fill(options_) : fill_shards();
  for_each_tensor(root, [](SavedTensor& saved) {
    if (saved.location.empty()) saved.location = "cpu";
  });
  if (options_.map_location) place(root);
  for (const std::string& message : warnings_) {
    options_.warn ? options_.warn(message) : ndloom::warn(message);
  }
}

/// Elements that need repair are read instead, as every page of them would be copied.
void Loader::map_file() {
  transfers_.map(mapped_file_->map(), [&](const Storage& storage, std::int64_t offset) {
    const Buffer& buffer = buffers_.at(&storage);
    return !buffer.big_endian && buffer.dtype != DType::Bool &&
           offset % itemsize(real_dtype(buffer.dtype)) == 0;
  });
}

/// Moves whole storages, so that tensors which shared one still do.
void Loader::place(Value& root) const {
  std::unordered_map<const Storage*, Tensor> placed;
  // Holding the old tensor keeps its address from being used again.
  std::unordered_map<const TensorImpl*, std::pair<Tensor, Tensor>> moved;
  for_each_tensor(root, [&](SavedTensor& saved) {
    if (saved.kind >= SavedTensor::Kind::NumpyArray) return;
    const Array& array = array_of(saved.tensor);
    Tensor& whole = placed[array.storage];
    if (!whole.defined()) {
      whole = buffers_.at(array.storage).whole.to(options_.map_location(saved.location));
    }
    if (&storage_of(whole) == array.storage) return;
    auto& [before, after] = moved[&saved.tensor.impl()];
    if (!after.defined()) {
      before = saved.tensor;
      after = laid_out(whole, array).set_requires_grad(before.requires_grad());
    }
    saved.tensor = after;
  });
}

}  // namespace ndloom::io
