// Functions that libm and OpenCL lack, in the C that every backend shares. The CPU compiles this
// text and the GPU quotes it: each defines NDLOOM_PORTABLE, FUNCTION, INF and f64 first.

// clang-format off
NDLOOM_PORTABLE(

// The x at which erf is `p` and erfc is `q`, both from zero to one. The smaller of the two has all
// its digits. Two steps of Halley's method refine Winitzki's estimate, which has three.
FUNCTION f64 erf_root(f64 p, f64 q) {
  const f64 slope_at_zero = 1.1283791670955126;
  if (q == 0) return INF;
  const f64 w = p < q ? log1p(-p * p) : log(q * (1 + p));
  const f64 t = 4.3307467507998730 + w / 2;
  f64 x = sqrt(sqrt(t * t - w / 0.147) - t);
  if (p < 1e-4) x = p / slope_at_zero;
  for (int round = 0; round < 2; ++round) {
    if (p < q) {
      const f64 step = (p - erf(x)) * exp(x * x) / slope_at_zero;
      x += step / (1 - step * x);
    } else if (erfc(x) > 0) {
      // The logarithm of the tail is almost a parabola.
      const f64 tail = erfc(x);
      const f64 rate = slope_at_zero * exp(-x * x - log(tail));
      const f64 step = log(tail / q) / rate;
      x += step / (1 + step * (rate / 2 - x));
    }
  }
  return x;
}

FUNCTION f64 inverse_erf(f64 p) { return copysign(erf_root(fabs(p), 1 - fabs(p)), p); }

FUNCTION f64 inverse_erfc(f64 q) { return q > 1 ? -erf_root(q - 1, 2 - q) : erf_root(1 - q, q); }

// The sum of (x + k)^-s over k from zero on, for x above zero, by the Euler-Maclaurin formula.
// Where s is one it leaves out the infinite constant, which makes it minus the digamma function.
FUNCTION f64 hurwitz_zeta(f64 s, f64 x) {
  // The Bernoulli numbers B(2k) over (2k)!.
  const f64 weights[8] = {1 / 12.0, -1 / 720.0, 1 / 30240.0, -1 / 1209600.0, 1 / 47900160.0,
                          -691 / 1307674368000.0, 1 / 74724249600.0, -3617 / 10670622842880000.0};
  f64 head = 0;
  while (x < 2 * s + 10) {
    head += s == 1 ? 1 / x : pow(x, -s);
    x += 1;
  }
  f64 series = 0;
  for (int k = 7; k >= 0; --k) {
    series = weights[k] + series * (s + 2 * k + 1) * (s + 2 * k + 2) / (x * x);
  }
  const f64 rest = (0.5 + series * s / x) / x;
  return head + (s == 1 ? rest - log(x) : pow(x, 1 - s) * (1 / (s - 1) + rest));
}

FUNCTION f64 digamma_derivative(f64 order, f64 x) {
  const f64 not_a_number = INF * 0;
  if (!(order >= 0 && order <= 170) || order != floor(order) || x == -INF) return not_a_number;
  const f64 sign = (int)order % 2 == 1 ? 1 : -1;
  f64 scale = sign;
  for (int factor = 2; factor <= order; ++factor) scale *= factor;
  if (!(x <= 0)) return scale * hurwitz_zeta(order + 1, x);
  if (x == 0 && order == 0) return -1 / x;
  if (x == floor(x)) return order == 0 ? not_a_number : sign * INF;
  // The terms below zero are the difference of two series that run the other way.
  const f64 below = hurwitz_zeta(order + 1, 1 - x);
  const f64 nearest = hurwitz_zeta(order + 1, ceil(x) - x);
  return scale * (hurwitz_zeta(order + 1, x - floor(x)) + sign * nearest - sign * below);
}

)
// clang-format on
