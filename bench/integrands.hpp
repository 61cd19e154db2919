#pragma once

// Integrands over the unit cube whose integrals are known. Each is one text for inlace and its
// peer: `workload(x, p)` takes the variables and the workload's `parameters`, traced or plain.

#include <fmt/core.h>

#include <array>
#include <bit>
#include <cmath>
#include <inlace/math.hpp>
#include <numbers>
#include <numeric>
#include <random>
#include <string>
#include <vector>

namespace inlace::integrands {

enum Family { oscillatory, product_peak, corner_peak, gaussian, continuous, discontinuous };
inline constexpr std::array family_names{"oscillatory", "product peak", "corner peak",
                                         "Gaussian",    "continuous",   "discontinuous"};
/// The sum of the a's.
inline constexpr std::array difficulties{9.0, 14.5, 3.7, 14.06, 20.4, 4.3};

/// `p` holds the a's and then the u's.
template <class T>
T genz(Family family, int dimensions, const T* x, const T* p) {
  T total = family == product_peak ? 1 : 0;
  for (int k = 0; k < dimensions; ++k) {
    const T a = p[k];
    const T distance = x[k] - p[dimensions + k];
    if (family == product_peak) {
      total *= 1 + (a * distance) * (a * distance);
    } else {
      total += family == gaussian     ? (a * distance) * (a * distance)
               : family == continuous ? a * math::fabs(distance)
                                      : a * x[k];
    }
  }
  if (family == oscillatory) return math::cos(2 * std::numbers::pi * p[dimensions] + total);
  if (family == product_peak) return 1 / total;
  if (family == corner_peak) {
    T power = 1 + total;
    for (int k = 0; k < dimensions; ++k) power *= 1 + total;
    return 1 / power;
  }
  if (family != discontinuous) return math::exp(-total);
  return math::select(x[0] > p[dimensions] || x[1] > p[dimensions + 1], T(0), math::exp(total));
}

struct Genz {
  Genz(Family family, int dimensions) : family(family), dimensions(dimensions) {
    std::mt19937_64 random(10 * family + dimensions);
    for (int k = 0; k < 2 * dimensions; ++k) {
      parameters.push_back(0.15 + 0.7 * static_cast<double>(random() >> 11) * 0x1p-53);
    }
    const double sum = std::accumulate(parameters.begin(), parameters.begin() + dimensions, 0.0);
    for (int k = 0; k < dimensions; ++k) parameters[k] *= difficulties.at(family) / sum;
  }

  std::string name() const {
    return fmt::format("Genz {}, {}-D", family_names.at(family), dimensions);
  }

  template <class T>
  T operator()(const T* x, const T* p) const {
    return genz(family, dimensions, x, p);
  }

  long double exact() const {
    long double product = 1;
    long double phase = 2 * std::numbers::pi * parameters[dimensions];
    for (int k = 0; k < dimensions; ++k) {
      const long double a = parameters[k];
      const long double u = parameters[dimensions + k];
      phase += a / 2;
      const std::array factors{
          2 * std::sin(a / 2),
          std::atan(a * u) + std::atan(a * (1 - u)),
          1.0L / (k + 1),
          (std::erf(a * u) + std::erf(a * (1 - u))) / (2 * std::numbers::inv_sqrtpi_v<long double>),
          2 - std::exp(-a * u) - std::exp(-a * (1 - u)),
          std::expm1(k < 2 ? a * u : a)};
      product *= factors.at(family) / a;
    }
    if (family != corner_peak) return family == oscillatory ? product * std::cos(phase) : product;
    long double corners = 0;
    for (unsigned corner = 0; corner < 1U << dimensions; ++corner) {
      long double sum = 1;
      for (int k = 0; k < dimensions; ++k) sum += (corner >> k & 1U) * parameters[k];
      corners += (std::popcount(corner) % 2 == 0 ? 1 : -1) / sum;
    }
    return product * corners;
  }

  Family family;
  int dimensions;
  std::vector<double> parameters;
};

// The next two are kept out of all tuning.

/// A massive particle's propagator on a hypercubic lattice, from a site to itself.
struct LatticePropagator {
  static std::string name() { return "lattice propagator, 4-D"; }

  template <class T>
  T operator()(const T* x, const T* half_squared_mass) const {
    T sum = *half_squared_mass;
    for (int k = 0; k < dimensions; ++k) sum += 1 - math::cos(std::numbers::pi * x[k]);
    return 1 / sum;
  }

  /// As an integral over t of exp(-t sum), it is a product of Bessel functions. In log t that falls
  /// quickly at both ends, so the trapezoid rule gives every digit.
  long double exact() const {
    constexpr long double step = 0.125;
    long double sum = 0;
    for (int k = -360; k < 64; ++k) {
      const long double t = std::exp(k * step);
      const long double factor = std::exp(-t) * std::cyl_bessel_il(0, t);
      sum += t * std::exp(-parameters[0] * t) * std::pow(factor, dimensions);
    }
    return sum * step;
  }

  static constexpr int dimensions = 4;
  std::vector<double> parameters{0.05};
};

/// It has no slope where a variable is 0.
struct GeometricMean {
  static std::string name() { return "geometric mean, 6-D"; }

  template <class T>
  T operator()(const T* x, const T* exponent) const {
    T product = 1;
    for (int k = 0; k < dimensions; ++k) product *= x[k];
    return math::pow(product, *exponent);
  }

  long double exact() const { return std::pow(1.0L + parameters[0], -dimensions); }

  static constexpr int dimensions = 6;
  std::vector<double> parameters{1.0 / dimensions};
};

}  // namespace inlace::integrands
