#pragma once

#include <complex>

// Complex functions that the standard library lacks, with the array API standard's special cases.
namespace ndloom::cpu {

std::complex<double> complex_expm1(std::complex<double> z);
std::complex<double> complex_log1p(std::complex<double> z);

}  // namespace ndloom::cpu
