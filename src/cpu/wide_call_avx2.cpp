#if defined(__clang__) && defined(__AVX2__)
#include <immintrin.h>

#include "cpu/wide_call-inl.h"

NDLOOM_WIDE_CALLS(__m256);
NDLOOM_WIDE_CALLS(__m256d);
#endif
