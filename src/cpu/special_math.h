#pragma once

// Real functions that SLEEF lacks or, as with gamma below zero, computes to too few digits.
namespace ndloom::cpu {

double real_erfinv(double x);
double real_erfcinv(double x);
double real_gamma(double x);
double real_lgamma(double x);
double real_polygamma(double order, double x);

}  // namespace ndloom::cpu
