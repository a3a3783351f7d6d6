#include "io/support/reject.h"

#include <string>

namespace ndloom::io {

void reject(Cause cause, std::string_view reason) {
  std::string message;
  if (cause == Cause::Truncated) message = "the file is truncated: ";
  if (cause == Cause::Corrupt) message = "the file is corrupt: ";
  throw FormatError(cause, message.append(reason));
}

}  // namespace ndloom::io
