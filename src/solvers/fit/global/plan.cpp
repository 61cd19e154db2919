#include "solvers/fit/global/plan.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <utility>

#include "runtime/signature.hpp"
#include "solvers/fit/batch/host_access.hpp"
#include "solvers/fit/batch/layout.hpp"
#include "solvers/fit/global/solver.hpp"
#include "solvers/fit/sharing.hpp"
#include "solvers/fit/trust_region.hpp"

namespace inlace::fitting::global {
namespace {

using batch::HostAccess;
using dynamic::ArrayRef;

/// In one pass. A data set that needs more goes on in the next, so that one whose parameters run
/// off without end costs little.
constexpr int most_resumed_iterations = 30;
/// From here on, a quicker kernel for the first passes is worth compiling.
constexpr std::size_t fewest_rough_points = 1 << 21;

std::vector<double> on_host(const ArrayRef& array) {
  const HostAccess access(array);
  return access.read(0, access.size());
}

/// It refers to `offsets`.
BatchData part_of(BatchData data, ranks::Share sets, std::size_t parameters,
                  std::vector<std::int64_t>& offsets) {
  ranks::Share points{sets.first * data.points_per_fit, sets.end * data.points_per_fit};
  if (!data.offsets.empty()) {
    offsets.assign(&data.offsets[sets.first], &data.offsets[sets.end] + 1);
    points = {static_cast<std::size_t>(offsets.front()), static_cast<std::size_t>(offsets.back())};
    for (std::int64_t& offset : offsets) offset -= static_cast<std::int64_t>(points.first);
    data.offsets = offsets;
  }
  for (ArrayRef* array : point_arrays(data.points)) {
    if (array == &data.points.y || array->length != data.points_per_fit || !offsets.empty()) {
      *array = dynamic::slice(*array, points.first, points.end);
    }
  }
  for (std::optional<ArrayRef>* array : {&data.start, &data.lower, &data.upper}) {
    if (!*array || (*array)->length * (*array)->width == parameters) continue;
    *array = dynamic::slice(detail::with_width(**array, parameters), sets.first, sets.end);
  }
  return data;
}

/// Of the finite values of parameter k, so that the results of a plain batch can be a start.
double median_of(const std::vector<double>& starts, std::size_t k, std::size_t parameters) {
  std::vector<double> values;
  for (std::size_t place = k; place < starts.size(); place += parameters) {
    if (std::isfinite(starts[place])) values.push_back(starts[place]);
  }
  if (values.empty()) return starts.empty() ? 0 : starts[k];
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

/// A shared parameter keeps to the bounds of every data set. The others get none.
std::vector<Bounds> shared_bounds(const BatchData& data, const FreeParameters& free,
                                  std::size_t parameters) {
  std::vector<Bounds> bounds(parameters);
  if (!data.lower || !data.upper) return bounds;
  const std::vector<double> lower = on_host(*data.lower);
  const std::vector<double> upper = on_host(*data.upper);
  for (const std::size_t k : free.shared) {
    for (std::size_t place = k; place < lower.size(); place += parameters) {
      bounds[k].lower = std::max(bounds[k].lower, lower[place]);
    }
    for (std::size_t place = k; place < upper.size(); place += parameters) {
      bounds[k].upper = std::min(bounds[k].upper, upper[place]);
    }
  }
  return bounds;
}

FitOptions freeing(const std::vector<std::size_t>& free, FitOptions options,
                   const Options& compute) {
  options.fixed.assign(std::exchange(options.shared, {}).size(), true);
  for (const std::size_t k : free) options.fixed[k] = false;
  options.compute = compute;
  return options;
}

void write(const BatchResults& results, const Fits<double>& fits, std::size_t first) {
  std::vector<double> reports;
  for (const auto& [status, iterations, points, rank] : fits.reports) {
    for (const int field : {static_cast<int>(status), iterations, points, rank})
      reports.push_back(field);
  }
  for (const auto& [array, values] :
       {std::pair(results.params, &fits.params), std::pair(results.sd, &fits.sd),
        std::pair(results.rss, &fits.rss), std::pair(results.reports, &std::as_const(reports))}) {
    HostAccess access(array);
    access.write(first * array.width, *values);
    access.flush();
  }
}

}  // namespace

/// For data of one kind.
struct Plan::Kernels {
  Kernels(const Plan& plan, batch::Kind of, const FitData& points, const Options& compute,
          const Options& among_ranks)
      : kind(std::move(of)),
        problem(plan.model_, points, freeing(plan.free_.shared, plan.options_, among_ranks)),
        is_convex(
            plan.options_.loss != Loss::cauchy && plan.options_.loss != Loss::arctan &&
            is_linear_in(plan.model_, plan.free_.local, predictors_of(points), points.constants)) {
    if (plan.free_.local.empty()) return;
    apart.emplace(plan.model_, freeing(plan.free_.local, plan.options_, compute));
  }

  batch::Kind kind;
  Problem problem;
  bool is_convex;
  runtime::Staging staging{problem.device()};
  std::optional<BatchPlan> apart;
  std::map<batch::Accuracy, dynamic::Plan> resumed;
};

Plan::Plan(const Model& model, FitOptions options)
    : model_(model), options_(std::move(options)), free_(model, options_) {}

Plan::~Plan() = default;

Fit Plan::run(const BatchResults& results, const BatchData& data, ranks::Share sets,
              Options compute) {
  const std::size_t width = model_.parameters;
  const std::vector<double> given = on_host(data.start.value_or(ArrayRef()));
  std::vector<double> starts(sets.size() * width);
  for (std::size_t k = 0; k < starts.size(); ++k)
    starts[k] = given[(sets.first * width + k) % given.size()];
  std::vector<std::int64_t> offsets;
  BatchData own = part_of(data, sets, width, offsets);
  own.start = detail::refer_to(starts);

  const std::lock_guard lock(mutex_);
  compute.device = runtime::implied_device(compute, arrays_of(data.points));
  const batch::Kind kind = batch::Layout(own, width).kind();
  auto kernels = std::ranges::find(kernels_, kind, &Kernels::kind);
  if (kernels == kernels_.end()) {
    Options among_ranks = compute;
    among_ranks.communicator = options_.compute.communicator;
    kernels = kernels_.emplace(kernels, *this, kind, own.points, compute, among_ranks);
  }
  std::vector<double> start(width);
  for (const std::size_t k : free_.shared) start[k] = median_of(given, k, width);
  Problem& problem = kernels->problem;
  problem.set_bounds(shared_bounds(data, free_, width));
  problem.check_start(start);
  for (const std::size_t k : free_.shared) start[k] = feasible(problem, k, start[k]);
  own.points = on_device(own.points, kernels->staging);

  DataSets all{free_, std::move(starts)};
  all.is_convex = kernels->is_convex;
  all.resume = [&](std::span<const double> from, double tolerance, Pass& pass) {
    if (sets.size() == 0) return;
    own.start = detail::refer_to(from);
    const batch::Layout layout(own, width);
    std::vector<dynamic::Argument> arguments = layout.arguments(0, sets.size());
    arguments.push_back({.number = tolerance});
    const bool is_rough =
        tolerance > options_.tolerance && data.points.y.length >= fewest_rough_points;
    const auto accuracy = is_rough ? batch::Accuracy::rough : batch::Accuracy::full;
    if (!kernels->resumed.contains(accuracy)) {
      FitOptions brief = options_;
      brief.max_iterations = std::min(brief.max_iterations, most_resumed_iterations);
      brief.absolute_sigma = true;
      kernels->resumed.emplace(accuracy, layout.plan(model_, brief, compute, arguments, accuracy));
    }
    const auto [params, sd, rss, reports] = pass.fits.room();
    kernels->resumed.at(accuracy).run(
        arguments,
        std::array{detail::with_width(params, width), detail::with_width(sd, width), rss, reports,
                   detail::with_width(detail::refer_to(pass.records), Block::width(free_))});
  };
  if (kernels->apart) {
    all.fit_apart = [&](std::span<const double> from) {
      own.start = detail::refer_to(from);
      return kernels->apart->run(own);
    };
  }
  Fits<double> fits = solve(problem, all, start);
  write(results, fits, sets.first);
  return std::move(fits.shared).value_or(Fit());
}

}  // namespace inlace::fitting::global
