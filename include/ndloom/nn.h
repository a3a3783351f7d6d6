#pragma once

// Modules and layers. Their tensors have PyTorch's names, shapes and first values, and start as
// float32 on the CPU.

// IWYU pragma: begin_exports
#include "ndloom/io/value.h"
#include "ndloom/nn/activations.h"
#include "ndloom/nn/attention.h"
#include "ndloom/nn/containers.h"
#include "ndloom/nn/images.h"
#include "ndloom/nn/layers.h"
#include "ndloom/nn/module.h"
#include "ndloom/nn/norms.h"
#include "ndloom/nn/recurrence.h"
#include "ndloom/nn/transformer.h"
// IWYU pragma: end_exports
