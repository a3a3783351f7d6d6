#pragma once

#include "ndloom/tensor.h"
