// NumPy's file of one array.

#include "io/formats/formats.h"
#include "io/formats/numpy/array_header.h"
#include "io/support/reject.h"

namespace ndloom::io {

Value read_npy(Loader& loader) {
  loader.info().format = Format::Npy;
  Cursor cursor(loader.source(), "the array's header");
  const numpy::ArrayHeader header = numpy::read_header(cursor);
  const Tensor stored = loader.take(cursor, header.shape, header.dtype);
  loader.info().length = cursor.position();
  return header.arrange(loader, stored);
}

void write_npy(Sink& sink, const Value& value) {
  const auto* saved = value.get_if<SavedTensor>();
  if (saved == nullptr) {
    unsupported("npy files hold one tensor, not a {}; npz files hold several", value.type_name());
  }
  sink.start(bytes_of(saved->tensor));
  sink.write(numpy::write_header(saved->tensor));
  sink.write_elements(saved->tensor);
}

}  // namespace ndloom::io
