// bench_genz LIBCUBA DEVICE...
//
// Genz's six families in 5 and 8 dimensions. Cuba's Cuhre and Vegas each get doubling budgets until
// a run takes half a second; the smallest true error that either reaches is the target. Each
// side's time is that of its cheapest setting that meets the target. Prints a line per workload and
// device: workload, device, peer, seconds, the peer's seconds, error, the peer's error.

#include <dlfcn.h>
#include <fmt/core.h>

#include <bit>
#include <inlace/inlace.hpp>
#include <numbers>
#include <numeric>
#include <random>

#include "timing.hpp"

namespace {

namespace math = inlace::math;
using inlace::bench::seconds_of;

enum Family { oscillatory, product_peak, corner_peak, gaussian, continuous, discontinuous };
constexpr std::array family_names{"oscillatory", "product peak", "corner peak",
                                  "Gaussian",    "continuous",   "discontinuous"};
/// The sum of the a's.
constexpr std::array difficulties{9.0, 14.5, 3.7, 14.06, 20.4, 4.3};
/// Below this, rounding decides who wins.
constexpr double smallest_target = 1e-12;

/// One text for both sides. `p` holds the a's and then the u's.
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

struct Workload {
  Workload(Family family, int dimensions) : family(family), dimensions(dimensions) {
    std::mt19937_64 random(10 * family + dimensions);
    for (int k = 0; k < 2 * dimensions; ++k) {
      parameters.push_back(0.15 + 0.7 * static_cast<double>(random() >> 11) * 0x1p-53);
    }
    const double sum = std::accumulate(parameters.begin(), parameters.begin() + dimensions, 0.0);
    for (int k = 0; k < dimensions; ++k) parameters[k] *= difficulties.at(family) / sum;
  }

  double error_of(double value) const { return static_cast<double>(std::abs(value / exact() - 1)); }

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

struct Run {
  const char* name;
  double seconds;
  double error;
};

class Cuba {
 public:
  explicit Cuba(const char* path) : library_(dlopen(path, RTLD_NOW)) {
    if (library_ == nullptr) throw inlace::InputError(dlerror());
    // Its workers are processes, and feeding them costs more than these integrands do.
    setenv("CUBACORES", "0", 1);
  }

  /// The fastest run of those with the smallest error.
  Run best(Workload workload) const {
    std::vector<Run> runs;
    for (const char* name : {"Cuhre", "Vegas"}) {
      double seconds = 0;
      for (int budget = 1 << 14; seconds < 0.5 && budget < 1 << 30; budget *= 2) {
        double value = 0;
        seconds = seconds_of([&] { value = integrate(name, workload, budget); });
        runs.push_back({name, seconds, std::max(workload.error_of(value), smallest_target)});
      }
    }
    return std::ranges::min(runs, {},
                            [](const Run& run) { return std::pair(run.error, run.seconds); });
  }

 private:
  static constexpr int points_per_call = 1000;

  static int evaluate(const int* dimensions, const double* x, const int* /*components*/, double* f,
                      Workload* workload, const int* count) {
    for (int k = 0; k < *count; ++k) {
      f[k] = genz(workload->family, *dimensions, x + k * *dimensions, workload->parameters.data());
    }
    return 0;
  }

  template <class... Arguments>
  void call(const char* name, Arguments... arguments) const {
    reinterpret_cast<void (*)(Arguments...)>(dlsym(library_, name))(arguments...);
  }

  /// With Cuhre's default rule, and Vegas's Sobol points in about twenty growing iterations.
  double integrate(const char* name, Workload& workload, int budget) const {
    int count = 0;
    int regions = 0;
    int fail = 0;
    double value = 0;
    double error = 0;
    double probability = 0;
    void* const none = nullptr;
    if (std::string_view(name) == "Cuhre") {
      // Flag 4 keeps the last estimate alone, which is the better one.
      call(name, workload.dimensions, 1, evaluate, &workload, points_per_call, 1e-15, 0.0, 4, 0,
           budget, 0, none, none, &regions, &count, &fail, &value, &error, &probability);
    } else {
      call(name, workload.dimensions, 1, evaluate, &workload, points_per_call, 1e-15, 0.0, 0, 0, 0,
           budget, std::max(budget / 200, 1000), std::max(budget / 200, 500), points_per_call, 0,
           none, none, &count, &fail, &value, &error, &probability);
    }
    return value;
  }

  void* library_;
};

/// By `auto`, at the loosest tolerance that meets the target.
Run time_inlace(const Workload& workload, const char* device, double target) {
  using inlace::dynamic::Values;
  std::vector<inlace::dynamic::Argument> arguments;
  arguments.reserve(workload.parameters.size());
  for (const double parameter : workload.parameters) arguments.push_back({.number = parameter});
  const auto integrand = [&](std::span<const math::Real> x, std::span<const Values> numbers) {
    std::vector<math::Real> p;
    for (const Values& number : numbers) p.emplace_back(number.front());
    return std::vector<Values>{{genz(workload.family, workload.dimensions, x.data(), p.data())}};
  };
  const inlace::dynamic::Range unit{[](auto, auto) { return math::Real(0); },
                                    [](auto, auto) { return math::Real(1); }};
  const inlace::dynamic::IntegrationPlan plan({integrand, std::vector(workload.dimensions, unit)},
                                              arguments, {.device = device});
  for (double rtol = 0.1; rtol > 1e-14; rtol /= 4) {
    const auto run = [&] { return plan.run(arguments, {.rtol = rtol}).front(); };
    const inlace::Integration result = run();
    const double error = workload.error_of(result.value);
    if (!result.converged || error > rtol) break;
    if (error <= target) return {"inlace", inlace::bench::median_seconds(run), error};
  }
  throw inlace::Error(fmt::format("the {} integral was missed", family_names.at(workload.family)));
}

}  // namespace

int main(int count, char** words) try {
  if (count < 3) throw inlace::InputError("run this through bench/run.py");
  const Cuba cuba(words[1]);
  for (const int dimensions : {5, 8}) {
    for (std::size_t family = 0; family < family_names.size(); ++family) {
      const Workload workload(static_cast<Family>(family), dimensions);
      const Run peer = cuba.best(workload);
      for (const char* device : std::span(words + 2, words + count)) {
        const Run ours = time_inlace(workload, device, peer.error);
        fmt::print("Genz {}, {}-D\t{}\tCuba {}\t{:.4g}\t{:.4g}\t{:.2g}\t{:.2g}\n",
                   family_names.at(family), dimensions, device, peer.name, ours.seconds,
                   peer.seconds, ours.error, peer.error);
      }
    }
  }
} catch (const std::exception& error) {
  std::fprintf(stderr, "%s\n", error.what());
  return 1;
}
