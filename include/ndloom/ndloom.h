#pragma once

// Include initializers.h, layers.h, optimizers.h and windows.h by name. They declare `init`,
// `linear`, `optim` and `Window`, which would clash with many a program's own names.

// IWYU pragma: begin_exports
#include "ndloom/activations.h"
#include "ndloom/autograd.h"
#include "ndloom/creation.h"
#include "ndloom/dlpack.h"
#include "ndloom/elementwise.h"
#include "ndloom/indexing.h"
#include "ndloom/linalg.h"
#include "ndloom/losses.h"
#include "ndloom/manipulation.h"
#include "ndloom/operators.h"
#include "ndloom/profile.h"
#include "ndloom/random.h"
#include "ndloom/reduction.h"
#include "ndloom/runtime.h"
#include "ndloom/sorting.h"
#include "ndloom/special.h"
#include "ndloom/statistics.h"
#include "ndloom/tensor.h"
#include "ndloom/type_info.h"
#include "ndloom/version.h"
// IWYU pragma: end_exports
