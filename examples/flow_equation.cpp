// Steps the flow of a dressing function, with a kernel that is traced C++. FlowKernel runs those of
// DiFfRG as they are. They have this form, and the comments below mark every difference:
//
//   template <typename Regulator> class ZA_kernel {
//    public:
//     static KOKKOS_FORCEINLINE_FUNCTION auto
//     kernel(const double& q, const double& cos1, const double& p, const double& k,
//            const SplineInterpolator1D<double, Coordinates, GPU_memory>& ZA) { ... }
//     static KOKKOS_FORCEINLINE_FUNCTION auto constant(const double& p, const double& k, ...) { ...
//     }
//   };
//
// The angular measure is that of current DiFfRG: (1 - cos1^2)^((d - 3) / 2) in d dimensions.
// DiFfRG 1.0 takes one angle's measure to be flat in the cosine, so except in 3 dimensions a kernel
// from there gives another number here, as it does in current DiFfRG.

#include <cmath>
#include <cstdio>
#include <inlace/inlace.hpp>
#include <numbers>
#include <vector>

// 1. Math comes from inlace::math, for numbers and traced values alike, and not from std.
using namespace inlace::math;

struct Litim {
  // 2. `c ? a : b` on a traced value becomes select(c, a, b).
  static auto RB(const auto k2, const auto q2) { return select(q2 < k2, k2 - q2, 0.0); }
  static auto RBdot(const auto k2, const auto q2) { return select(q2 < k2, 2 * k2, 0.0); }
};

template <typename Regulator>
class ZA_kernel {
 public:
  // 3. k moves to the front of the arguments, before p, and at a temperature T follows it. With the
  //    types RunningScale and Temperature, any other order is an error of the compiler's.
  // 4. Every other `double` becomes `auto`, tables are Interpolators, and Kokkos's qualifier goes.
  static auto kernel(const auto& q, const auto& cos1, const inlace::RunningScale& k, const auto& p,
                     const inlace::Interpolator& ZA) {
    // 5. powr<n>(x) becomes pow(x, n).
    const auto q2 = pow(q, 2);
    const auto l2 = q2 + pow(p, 2) - 2 * p * q * cos1;
    const auto inner = ZA(q) * q2 + Regulator::RB(pow(k, 2), q2);
    const auto outer = ZA(sqrt(l2)) * l2 + Regulator::RB(pow(k, 2), l2);
    return -3 * (1 - pow(cos1, 2)) * Regulator::RBdot(pow(k, 2), q2) * pow(inner, -2) / outer;
  }
  static auto constant(const inlace::RunningScale& /*k*/, const auto& /*p*/,
                       const inlace::Interpolator& /*ZA*/) {
    return 0.0;
  }
};

int main() try {
  const auto grid = inlace::Grid::logarithmic(96, 0, 100, 12);
  const std::span<const double> p = grid.points();
  std::vector<double> values(p.size(), 1.0);
  auto ZA = inlace::Interpolator::spline(grid, values);

  // 6. The integrator is a plan. It is called with k first, for all external momenta at once.
  double k = 10;
  const inlace::MomentumSpace space{.dimensions = 4, .x_extent = 1};
  const auto flow = inlace::momentum_integral<1>({}, space, ZA_kernel<Litim>(), k, p, ZA).plan();

  // With ZA = 1 and p = 0, every propagator is 1 / k^2.
  std::vector<double> slopes = flow(k, p, ZA);
  const double exact = -9 / (64 * std::numbers::pi * std::numbers::pi);
  const double error = std::abs(slopes[0] / exact - 1);

  // Neither a new k nor new values compile anything.
  constexpr double step = -0.05;
  for (int n = 0; n < 40; ++n, k *= std::exp(step)) {
    flow.into(slopes, k, p, ZA);
    for (std::size_t j = 0; j < p.size(); ++j) values[j] += step * slopes[j];
    ZA.assign(values);
  }
  std::printf("first slope off by %.0e; at k = %.3f, ZA(0) = %.6f and ZA(10) = %.6f\n", error, k,
              ZA(0), ZA(10));
  return error < 1e-13 && ZA(0) > ZA(10) && ZA(10) > 1 ? 0 : 1;
} catch (const inlace::Error& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
