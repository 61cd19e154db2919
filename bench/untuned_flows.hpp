#pragma once

// Two flows that are kept out of all tuning, to show what other integrands can expect.

#include "flows.hpp"

namespace inlace::flows {

/// Quarks and mesons at a chemical potential, under the flat regulator, in 3 dimensions.
struct QuarkMeson : WithoutConstant {
  template <class T>
  INLACE_HOST_DEVICE static T kernel(T q, T k, T rho) {
    constexpr double chemical_potential = 0.25;
    const auto occupation = [](T energy, double sign) {
      return 1 / (math::exp(energy * (1 / temperature)) + sign);
    };
    const T quark = math::sqrt(q * q + k * k + 10 * rho);
    const T meson = math::sqrt(q * q + k * k + 2 * rho);
    const T unblocked =
        1 - occupation(quark - chemical_potential, 1) - occupation(quark + chemical_potential, 1);
    return k * k * (12 * unblocked / quark - 2 * (1 + 2 * occupation(meson, -1)) / meson);
  }
};

/// The mass of a quark, from the exchange of a gluon with a running coupling, in 4 dimensions with
/// one angle.
struct QuarkMass : WithoutConstant {
  template <class T>
  INLACE_HOST_DEVICE static T kernel(T q, T c, T k, T p) {
    const T y = q * q;
    const T s = y + p * p - 2 * p * q * c;
    const T coupling = 1 / math::log(2 + 9 * s);
    const T mass = 0.3 / (1 + y);
    return coupling * (2 + c * c) * mass / ((y + k * k + mass * mass) * (s + 0.5 * k * k));
  }
};

}  // namespace inlace::flows
