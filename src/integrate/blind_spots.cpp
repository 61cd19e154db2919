#include "integrate/blind_spots.hpp"

#include <algorithm>
#include <functional>
#include <numeric>

#include "backend/parallel.hpp"
#include "integrate/vegas_map.hpp"

namespace inlace::integration {
namespace {

constexpr int descent_count = 24;
constexpr int even_point_count = 256;
/// A place that expects fewer samples than this may have got none that count.
constexpr double fewest_samples = 32;
/// Of the interpreter: about 40 microseconds.
constexpr std::int64_t steps_worth_a_thread = 4096;
/// Clear of the sampler's own.
constexpr std::uint64_t first_descent_stream = std::uint64_t{1} << 32;
constexpr std::uint64_t first_point_stream = 2 * first_descent_stream;

std::vector<double> probabilities_of(const Descent& descent, const VegasMap& map) {
  std::vector<double> along(map.edges.size(), 1);
  std::vector<double> probabilities;
  probabilities.reserve(descent.stages.size());
  for (const auto& [axis, side, multiplicity] : descent.stages) {
    along[axis] = probability_in(map.edges[axis], side);
    probabilities.push_back(std::reduce(along.begin(), along.end(), 1.0, std::multiplies()) *
                            multiplicity);
  }
  return probabilities;
}

}  // namespace

BlindSpots::BlindSpots(Probe& probe, std::span<const double> tolerances, std::uint64_t seed,
                       const VegasMap& map)
    : features_(is_worth_descending(probe, tolerances) ? descent_count : 0),
      even_points_(even_point_count) {
  backend::parallel_for(std::ssize(features_), [&](std::int64_t k) {
    Probe own = probe;
    Feature& feature = features_[k];
    feature.descent = descend(own, tolerances, {seed, first_descent_stream + k}, k % 4 == 0);
    feature.probabilities = probabilities_of(feature.descent, map);
  });

  const Box& whole = probe.box();
  const auto look_at_points = [&](std::int64_t begin, std::int64_t end) {
    Probe own = probe;
    for (std::int64_t k = begin; k < end; ++k) {
      auto& [place, sizes, density] = even_points_[k];
      place = Random(seed, first_point_stream + k).point(whole.size());
      sizes = own.values_at(point_in(whole, place));
      for (double& size : sizes) size = std::isfinite(size) ? std::abs(size) * volume_of(whole) : 0;
      density = density_at(map, place);
    }
  };
  const std::int64_t grain = steps_worth_a_thread / (std::ssize(probe.integrand().steps) + 1);
  backend::parallel_ranges(even_point_count, grain + 1, look_at_points);
  std::ranges::stable_sort(even_points_, {}, &EvenPoint::density);
}

void BlindSpots::weigh(const VegasMap& map) {
  for (Feature& feature : features_) feature.probabilities = probabilities_of(feature.descent, map);
  for (EvenPoint& point : even_points_) point.density = density_at(map, point.place);
  std::ranges::stable_sort(even_points_, {}, &EvenPoint::density);
}

BlindSpots::Unseen BlindSpots::unseen(std::size_t component, double samples) const {
  Unseen unseen;
  std::vector<double> found;
  for (const auto& [descent, probabilities] : features_) {
    double& mass = found.emplace_back();
    for (std::size_t stage = 0; stage < probabilities.size(); ++stage) {
      if (samples * probabilities[stage] >= fewest_samples) continue;
      mass += descent.masses[component][stage].size;
      if (descent.masses[component][stage].is_bound) break;
    }
    unseen.in_features += mass / descent_count;
  }
  for (std::size_t k = 0; k < found.size(); ++k) {
    if (found[k] > unseen.in_features / 10) unseen.places.push_back(features_[k].descent.last_box);
  }

  double expected = 0;
  for (const EvenPoint& point : even_points_) {
    expected += samples * point.density / even_point_count;
    if (expected >= fewest_samples) break;
    unseen.in_background += point.sizes[component] / even_point_count;
  }
  return unseen;
}

std::optional<Point> BlindSpots::divergence() const {
  for (const Feature& feature : features_) {
    if (feature.descent.divergence) return feature.descent.divergence;
  }
  return {};
}

}  // namespace inlace::integration
