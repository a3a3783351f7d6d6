#if defined(__clang__) && defined(__AVX512F__)
#include <immintrin.h>

#include "cpu/wide_call-inl.h"

NDLOOM_WIDE_CALLS(__m512);
NDLOOM_WIDE_CALLS(__m512d);
#endif
