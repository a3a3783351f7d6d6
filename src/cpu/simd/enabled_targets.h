#pragma once

// The build includes this first in every file that uses Highway. The mask lists what to keep, so
// that targets which newer releases add stay out too. Kernels assume vectors of a fixed size.
// The bit above HWY_NEON is HWY_NEON_WITHOUT_AES, a name that early releases lack.
#define HWY_DISABLED_TARGETS \
  (~(HWY_AVX3 | HWY_AVX2 | HWY_SSE4 | HWY_NEON | (HWY_NEON << 1) | HWY_SCALAR))

// The baseline is plain scalars: Highway's emulated vectors make a division by zero give zero.
#define HWY_BROKEN_EMU128 1
