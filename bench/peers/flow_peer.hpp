#pragma once

// What the hand-written peers of the quadrature benchmark share: rules, tables and the
// workloads as functors. They use nothing of the library but the plain math of the kernels.

#include <cmath>
#include <cstdio>
#include <numbers>
#include <vector>

#include "../timing.hpp"
#include "../untuned_flows.hpp"

namespace inlace::peer {

using std::numbers::pi;

struct Node {
  double x;
  double weight;
};

/// On [low, high], by Newton's method.
inline std::vector<Node> legendre(int n, double low, double high) {
  std::vector<Node> nodes;
  for (int j = 0; j < n; ++j) {
    double x = -std::cos(pi * (j + 0.75) / (n + 0.5));
    double slope = 0;
    for (int step = 0; step < 6; ++step) {
      slope = n * (x * std::legendre(n, x) - std::legendre(n - 1, x)) / (x * x - 1);
      x -= std::legendre(n, x) / slope;
    }
    nodes.push_back(
        {low + (high - low) * (1 + x) / 2, (high - low) / ((1 - x * x) * slope * slope)});
  }
  return nodes;
}

/// Of the second kind.
inline std::vector<Node> chebyshev(int n) {
  std::vector<Node> nodes;
  for (int j = 1; j <= n; ++j) {
    const double angle = pi * j / (n + 1);
    nodes.push_back({std::cos(angle), pi / (n + 1) * math::square(std::sin(angle))});
  }
  return nodes;
}

inline std::vector<Node> azimuths(int n) {
  std::vector<Node> nodes;
  nodes.reserve(n);
  for (int j = 0; j < n; ++j) nodes.push_back({2 * pi * j / n, 2 * pi / n});
  return nodes;
}

inline std::vector<double> momenta(int n) {
  std::vector<double> p;
  for (int j = 0; j < n; ++j) {
    const double share = std::expm1(flows::grid_bias * j / (n - 1)) / std::expm1(flows::grid_bias);
    p.push_back(flows::grid_first + (flows::grid_last - flows::grid_first) * share);
  }
  return p;
}

/// A natural cubic spline on the logarithmic grid. A look-up divides nowhere.
struct Spline {
  struct Knot {
    double value;
    double curvature;  ///< over 6
  };
  const Knot* knots;
  double per_momentum = std::expm1(flows::grid_bias) / (flows::grid_last - flows::grid_first);

  static std::vector<Knot> through(double (*dressing)(double)) {
    std::vector<Knot> knots;
    for (const double p : momenta(flows::grid_points)) knots.push_back({dressing(p), 0});
    for (int sweep = 0; sweep < 60; ++sweep) {
      for (Knot* at = &knots[1]; at != &knots.back(); ++at) {
        at->curvature =
            (at[-1].value - 2 * at->value + at[1].value - at[-1].curvature - at[1].curvature) / 4;
      }
    }
    return knots;
  }

  INLACE_HOST_DEVICE double operator()(double p) const {
    constexpr int last = flows::grid_points - 1;
    const double inside = p < flows::grid_first ? 0 : p - flows::grid_first;
    const double unbounded = math::log1p(inside * per_momentum) * (last / flows::grid_bias);
    const double position = unbounded < last ? unbounded : last;
    const int j = position < last ? static_cast<int>(position) : last - 1;
    const double t = position - j;
    const double u = 1 - t;
    return u * (knots[j].value + (u * u - 1) * knots[j].curvature) +
           t * (knots[j + 1].value + (t * t - 1) * knots[j + 1].curvature);
  }
};

// Each workload gives the weighted value of one node for one external point. Its orders are known
// to the compiler. The radial nodes are those of [0, sqrt(x_extent)], since k changes at every
// call.

template <class Flow>
struct NoAngle {
  static constexpr int nodes = 32;
  const Node* radial;
  double k;

  INLACE_HOST_DEVICE double operator()(double rho, unsigned node) const {
    const double q = k * radial[node].x;
    return 1 / (2 * pi * pi) * k * radial[node].weight * q * q * Flow::kernel(q, k, rho);
  }
};

template <class Flow, int Radial, int Angular>
struct OneAngle {
  static constexpr int nodes = Radial * Angular;
  const Node* radial;
  const Node* cosines;
  double k;

  INLACE_HOST_DEVICE double operator()(double p, unsigned node) const {
    const Node r = radial[node / Angular];
    const Node c = cosines[node % Angular];
    const double q = k * r.x;
    return 1 / (4 * pi * pi * pi) * k * r.weight * c.weight * q * q * q *
           Flow::kernel(q, c.x, k, p);
  }
};

struct Box {
  static constexpr int nodes = 32 * 8 * 8 * 8;
  const Node* radial;
  const Node* first_cosines;
  const Node* second_cosines;
  const Node* azimuths;
  Spline z;
  Spline v;
  double k;

  INLACE_HOST_DEVICE double operator()(double p, unsigned node) const {
    const Node r = radial[node / 512];
    const Node c1 = first_cosines[node / 64 % 8];
    const Node c2 = second_cosines[node / 8 % 8];
    const Node phi = azimuths[node % 8];
    const double q = k * r.x;
    return 1 / (16 * pi * pi * pi * pi) * k * r.weight * c1.weight * c2.weight * phi.weight * q *
           q * q * flows::Box::kernel(q, c1.x, c2.x, phi.x, k, p, z, v);
  }
};

/// Calls `time(name, functor, points)` for each workload. `place` gives a pointer to a lasting copy
/// of a vector, in the memory that the functors will run on.
template <class Place, class Time>
void for_each_workload(Place place, Time time) {
  const volatile double unknown_scale = flows::scale;
  const double k = unknown_scale;
  const auto radial = [&](int n) { return place(legendre(n, 0, std::sqrt(flows::x_extent))); };
  time("W0", NoAngle<flows::Potential>{radial(32), k}, flows::densities());
  time("W1", OneAngle<flows::TwoPoint, 32, 8>{radial(32), place(chebyshev(8)), k},
       momenta(flows::large_batch));
  time("W1-fine", OneAngle<flows::TwoPoint, 128, 32>{radial(128), place(chebyshev(32)), k},
       momenta(256));
  time("W2",
       Box{radial(32),
           place(chebyshev(8)),
           place(legendre(8, -1, 1)),
           place(azimuths(8)),
           {place(Spline::through(flows::propagator_dressing))},
           {place(Spline::through(flows::vertex_dressing))},
           k},
       momenta(flows::grid_points));
  time("quark-meson", NoAngle<flows::QuarkMeson>{radial(32), k}, flows::densities());
  time("quark-mass", OneAngle<flows::QuarkMass, 32, 8>{radial(32), place(chebyshev(8)), k},
       momenta(flows::large_batch));
}

}  // namespace inlace::peer
