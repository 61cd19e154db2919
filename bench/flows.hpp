#pragma once

// Three flows of the functional renormalisation group, of growing size. inlace traces them, nvcc
// and g++ compile them as its peers, and the tests hold them to reference values.

#include <vector>

#include "inlace/math/vec.hpp"

#if defined(__CUDA_ARCH__)
#define FLOWS_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define FLOWS_UNROLL
#else
#define FLOWS_UNROLL _Pragma("GCC unroll 16")
#endif

namespace inlace::flows {

inline constexpr double scale = 0.9;
inline constexpr double x_extent = 4;
inline constexpr double temperature = 0.1;

inline constexpr int large_batch = 65'536;
inline std::vector<double> densities() {
  std::vector<double> rho(large_batch);
  for (int i = 0; i < large_batch; ++i) rho[i] = i / (large_batch - 1.0);
  return rho;
}

// The grid of external momenta, and the two tables on it.
inline constexpr int grid_points = 96;
inline constexpr double grid_first = 1e-4;
inline constexpr double grid_last = 100;
inline constexpr double grid_bias = 12;
inline double propagator_dressing(double p) {
  return 1 + 0.3 * math::log1p(p * p) + 0.2 / (p * p + 0.05);
}
inline double vertex_dressing(double p) { return 1 + 2 * p * p / math::square(1 + p * p); }

template <class T>
INLACE_HOST_DEVICE T regulator(T y, T k) {
  return k * k * math::exp(-math::square(y / (k * k)));
}

template <class T>
INLACE_HOST_DEVICE T regulator_dot(T y, T k) {
  return 2 * (1 + 2 * math::square(y / (k * k))) * regulator(y, k);
}

struct WithoutConstant {
  template <class... Parameters>
  static double constant(const Parameters&... /*parameters*/) {
    return 0;
  }
};

/// W0: the potential of the O(4) model at a temperature, in 3 dimensions.
struct Potential : WithoutConstant {
  template <class T>
  INLACE_HOST_DEVICE static T kernel(T q, T k, T rho) {
    const T kinetic = q * q + regulator(q * q, k);
    const auto mode = [&](T mass2) {
      const T energy = math::sqrt(kinetic + mass2);
      return 1 / (math::tanh(energy / (2 * temperature)) * energy);
    };
    return regulator_dot(q * q, k) / 4 * (3 * mode(rho - 0.3) + mode(3 * rho - 0.3));
  }
};

/// W1: a ghost-like two-point function, in 4 dimensions with one angle.
struct TwoPoint : WithoutConstant {
  template <class T>
  INLACE_HOST_DEVICE static T kernel(T q, T c, T k, T p) {
    const auto massive = [&](T y) { return 1 / (y + regulator(y, k) + 0.25); };
    const auto massless = [&](T y) { return 1 / (y + regulator(y, k)); };
    const T y = q * q;
    const T s = y + p * p - 2 * p * q * c;
    return 3 * (1 - c * c) * regulator_dot(y, k) *
           (math::square(massive(y)) * massless(s) +
            math::square(massless(y)) * massive(s) * y / s);
  }
};

/// W2: a box of four gluons, in 4 dimensions with three angles.
struct Box : WithoutConstant {
  /// A loop momentum is named by the set of external legs that have flowed in, as bits.
  static constexpr int legs = 4;
  static constexpr int all_legs = 15;

  /// A component of the sum of some legs, which point to the corners of a tetrahedron.
  INLACE_HOST_DEVICE static constexpr int inflow(int set, int component) {
    int sum = 0;
    for (int leg = 0; leg < legs && component < 3; ++leg) {
      sum += (set >> leg & 1) * (leg == 0 || leg == component + 1 ? 1 : -1);
    }
    return sum;
  }

  /// What the 24 orderings share, so that no compiler has to find it.
  template <class T>
  struct Lines {
    T propagator[all_legs];
    T vertex[all_legs][legs];
    T inverse[all_legs];
    /// Of a momentum with itself and with each later one.
    T dot[all_legs][all_legs];

    /// tr[P(0) P(a) P(b) P(c)], where P(l) projects across l.
    INLACE_HOST_DEVICE T trace(int a, int b, int c) const {
      const auto pair = [&](int i, int j) {
        return math::square(dot[i][j]) * inverse[i] * inverse[j];
      };
      const auto triple = [&](int i, int j, int m) {
        return dot[i][j] * inverse[i] * (dot[j][m] * inverse[j]) * (dot[i][m] * inverse[m]);
      };
      return pair(0, a) + pair(0, b) + pair(0, c) + pair(a, b) + pair(a, c) + pair(b, c) -
             triple(0, a, b) - triple(0, a, c) - triple(0, b, c) - triple(a, b, c) +
             dot[0][a] * inverse[0] * (dot[a][b] * inverse[a]) * (dot[b][c] * inverse[b]) *
                 (dot[0][c] * inverse[c]);
    }
  };

  template <class T, class Table>
  INLACE_HOST_DEVICE static Lines<T> lines(const math::Vec<T, 4>& loop, T k, T p, const Table& z,
                                           const Table& v) {
    const T unit = p * (1 / math::sqrt(3.0));
    math::Vec<T, 4> momentum[all_legs];
    Lines<T> lines;
    FLOWS_UNROLL
    for (int set = 0; set < all_legs; ++set) {
      FLOWS_UNROLL
      for (int mu = 0; mu < 4; ++mu) {
        momentum[set][mu] = inflow(set, mu) == 0 ? loop[mu] : loop[mu] + inflow(set, mu) * unit;
      }
      FLOWS_UNROLL
      for (int earlier = 0; earlier < all_legs; ++earlier) {
        if ((earlier & set) != earlier) continue;
        lines.dot[earlier][set] = math::dot(momentum[earlier], momentum[set]);
      }
      const T y = lines.dot[set][set];
      lines.inverse[set] = 1 / y;
      lines.propagator[set] = 1 / (y * z(math::sqrt(y)) + regulator(y, k));
    }
    FLOWS_UNROLL
    for (int set = 0; set < all_legs; ++set) {
      FLOWS_UNROLL
      for (int leg = 0; leg < legs; ++leg) {
        if ((set >> leg & 1) != 0) continue;
        const int next = (set | 1 << leg) % all_legs;
        const T mean = (lines.dot[set][set] + lines.dot[next][next] + p * p) * (1.0 / 3);
        lines.vertex[set][leg] = v(math::sqrt(mean));
      }
    }
    return lines;
  }

  template <class T, class Table>
  INLACE_HOST_DEVICE static T kernel(T q, T c1, T c2, T phi, T k, T p, const Table& z,
                                     const Table& v) {
    const T s1 = math::sqrt(1 - c1 * c1);
    const T s2 = math::sqrt(1 - c2 * c2);
    const math::Vec<T, 4> direction{c1, s1 * c2, s1 * s2 * math::cos(phi),
                                    s1 * s2 * math::sin(phi)};
    const Lines<T> l = lines(q * direction, k, p, z, v);
    T sum = 0;
    FLOWS_UNROLL
    for (int first = 0; first < legs; ++first) {
      FLOWS_UNROLL
      for (int rest = 0; rest < legs * legs; ++rest) {
        const int second = rest / legs;
        const int third = rest % legs;
        if (first == second || first == third || second == third) continue;
        const int a = 1 << first;
        const int b = a | 1 << second;
        const int c = b | 1 << third;
        sum += l.trace(a, b, c) * (l.vertex[0][first] * l.propagator[a]) *
               (l.vertex[a][second] * l.propagator[b]) * (l.vertex[b][third] * l.propagator[c]) *
               l.vertex[c][6 - first - second - third];
      }
    }
    return regulator_dot(q * q, k) * math::square(l.propagator[0]) * sum * (1.0 / 24);
  }
};

}  // namespace inlace::flows
