#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "io/stream/local_file.h"
#include "io/stream/source.h"
#include "io/stream/transfers.h"
#include "io/support/budget.h"
#include "io/support/layout.h"
#include "ndloom/io.h"

namespace ndloom::io {

/// The bytes that a declared shape needs. Rejects one that no tensor can have.
std::int64_t checked_bytes(const Shape& shape, DType dtype);
/// Rejects a declared number of axes that no tensor can have.
void check_rank(std::int64_t rank);

template <class Number>
Dims read_dims(Cursor& cursor, std::int64_t rank) {
  check_rank(rank);
  Dims dims(rank);
  for (std::int64_t& number : dims) number = cursor.number<Number>();
  return dims;
}

/// What the readers of all formats share. A reader walks the headers and builds the whole tree out
/// of tensors that have no elements yet. `finish` then fills them, unless the file is only listed.
class Loader {
 public:
  enum class Mode : std::uint8_t { Load, List };

  Loader(Stream& stream, const LoadOptions& options, Mode mode);

  Source& source() { return source_; }
  Budget& budget() { return budget_; }
  Transfers& transfers() { return transfers_; }
  /// What the reader finds out about the file.
  FileInfo& info() { return info_; }
  bool verifies_checksums() const { return options_.verify_checksums; }
  /// Passes the message on once the load has succeeded, and only once.
  void warn(std::string message);
  /// Adds to the file's unknown names, or refuses it if the caller does not allow this one.
  void note_unknown_name(const std::string& name);
  /// Reads the headers of a file beside this one, whose tensors `finish` will fill too.
  Value read_shard(const std::string& name, FunctionRef<Value(Loader&)> read);

  /// A row-major tensor for a transfer or a later step to fill.
  Tensor blank(const Shape& shape, DType dtype);
  /// A tensor of the elements at the cursor, which moves past them.
  Tensor take(Cursor& cursor, const Shape& shape, DType dtype);
  /// Says that the file holds this tensor's storage in big-endian order.
  void mark_big_endian(const Tensor& tensor);
  /// A tensor within `window`, a contiguous one that may be plain bytes. Rejects a layout that
  /// reaches outside it.
  Tensor view(const Tensor& window, DType dtype, std::int64_t offset, const Shape& shape,
              const Strides& strides);
  /// Runs `step` once the elements are there. Steps run in the order of these calls.
  void afterwards(std::function<void()> step) { steps_.push_back(std::move(step)); }

  /// Fills the tensors of `root`, and moves them to their devices.
  void finish(Value& root);

 private:
  struct Buffer {
    Tensor whole;
    /// What its elements are, which for plain bytes the first view of them says.
    DType dtype = DType::UInt8;
    bool big_endian = false;
  };

  struct Shard {
    std::string name;
    std::unique_ptr<Stream> stream;
    std::unique_ptr<Loader> loader;
  };

  void fill(const LoadOptions& options);
  void fill_shards();
  void map_file();
  void place(Value& root) const;

  const LoadOptions& options_;
  Mode mode_;
  Stream& stream_;
  /// Null unless the tensors are to be mapped.
  const FileReader* mapped_file_;
  Source source_;
  Budget budget_;
  Transfers transfers_;
  FileInfo info_;
  std::unordered_map<const Storage*, Buffer> buffers_;
  std::vector<std::function<void()>> steps_;
  std::vector<std::string> warnings_;
  std::unordered_set<std::string> unknown_names_;
  std::vector<Shard> shards_;
};

}  // namespace ndloom::io
