#pragma once

#include <nanobind/nanobind.h>

#include <string>
#include <string_view>

#include "ndloom/io.h"

// Between the trees that files hold and Python's objects. Built-in types are converted here. The
// rest cross as leaves, (kind, payload, location), which each dialect maps to its own classes:
//
//   tensor, parameter, numpy_array, numpy_scalar   a tensor, and the device it was saved from
//   size                                           a tuple of integers
//   dtype, device                                  a native dtype; a name such as `cuda:1`
//   text                                           a subclass of str, which loads as a plain one
//   record                                         (module, class name, form, arguments)
//
// A record may hold itself, so it is revived in two steps: the second has the kind `contents` and
// the payload (the object, elements, entries, state). To describe one, add those three to its leaf.
namespace ndloom::python {

namespace nb = nanobind;

/// `revive(kind, payload, location)` makes the object for a leaf.
nb::object from_value(const io::Value& value, nb::handle revive);
/// `describe(object)` gives the leaf for an object, or None if no file can hold it.
io::Value to_value(nb::handle object, nb::handle describe);

/// `errors` is the codec's handler for bytes that are not UTF-8.
nb::object from_utf8(std::string_view text, const char* errors = "surrogatepass");
std::string to_utf8(nb::handle text);

}  // namespace ndloom::python
