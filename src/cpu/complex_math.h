#pragma once

#include <complex>

// Complex functions that C++ lacks, or whose special cases differ from the array API standard's.
namespace ndloom::cpu {

std::complex<double> complex_expm1(std::complex<double> z);
std::complex<double> complex_log1p(std::complex<double> z);
std::complex<double> complex_tanh(std::complex<double> z);

}  // namespace ndloom::cpu
