// Fits a decay: by least squares, by a polynomial, and with a plan under a robust loss.

#include <cmath>
#include <cstdio>
#include <inlace/inlace.hpp>
#include <vector>

int main() {
  using namespace inlace;
  const std::vector<double> t{0, 1, 2, 3, 4, 5, 6, 7};
  const std::vector<double> y{3.02, 1.79, 1.12, 0.66, 0.41, 0.26, 0.14, 0.09};
  const std::vector<double> sigma(t.size(), 0.02);

  const auto decay = [](auto t, auto a, auto tau) { return a * math::exp(-t / tau); };
  const Fit best = fit(decay, t, y, {.start = {1.0, 5.0}});
  std::printf("tau = %.3f +- %.3f\n", best.params[1], best.sd[1]);

  const Fit cubic = fit(polynomial_model(4), t, y, sigma, {.absolute_sigma = true});

  const FitData data = fit_data(t, y, sigma);
  const FitPlan plan(make_model(decay), data, {.start = {1.0, 5.0}, .loss = Loss::huber});
  const Fit robust = plan(data);
  const std::vector<double> curve = plan.fitted_values(data, robust.params);

  const bool is_right = best.converged() && std::abs(best.params[1] - 2) < 3 * best.sd[1] &&
                        cubic.rank == 4 && cubic.dof == 4 && robust.converged() &&
                        std::abs(curve[2] - y[2]) < 2 * sigma[2];
  return is_right ? 0 : 1;
}
