#include "runtime/far/tuning.hpp"

#include <algorithm>
#include <cmath>

namespace inlace::far {
namespace {

/// Fitted to charges of both signs, uniform in a cube.
constexpr double error_scale = 0.15;
constexpr double lowest_rate = 3;
constexpr double highest_rate = 4.2;
/// The steps have room for 50 nodes on all axes together.
constexpr int highest_order = 24;
constexpr int highest_order_in_space = 16;

double proxies_of(const Accuracy& accuracy, std::size_t dimensions) {
  return std::pow(accuracy.order, dimensions);
}

/// The larger a GPU, the more pairs it sums while the host works or waits. The costs that grow with
/// this are fitted to an H100, where a far field takes 4 ms to start.
double gpu_units_of(const backend::Target& target) {
  return target.is_gpu ? target.compute_units : 0;
}

}  // namespace

double Accuracy::usual_error() const { return error_scale * std::pow(rate, -order); }

std::optional<Accuracy> accuracy_for(double error, std::size_t dimensions) {
  for (int order = 2; order <= (dimensions == 3 ? highest_order_in_space : highest_order);
       ++order) {
    const double rate = std::pow(error_scale / error, 1.0 / order);
    if (rate <= highest_rate) return Accuracy{order, std::max(rate, lowest_rate)};
  }
  return {};
}

std::optional<Accuracy> first_accuracy_for(double tolerance, std::size_t dimensions) {
  const std::optional<Accuracy> with_room = accuracy_for(tolerance / 2, dimensions);
  return with_room ? with_room : accuracy_for(tolerance, dimensions);
}

std::int64_t leaf_size_for(const Accuracy& accuracy, std::size_t dimensions, double proxy_cost,
                           const backend::Target& target) {
  const double proxies = proxies_of(accuracy, dimensions);
  const double balanced = proxies * std::max(3 * std::sqrt(proxy_cost), 2.0);
  // A GPU sums larger leaves sooner than the host finds the blocks of smaller ones.
  return std::llround(std::max({balanced, 64.0, 6 * gpu_units_of(target)}));
}

bool may_pay(std::int64_t rows, std::int64_t columns, double tolerance, std::size_t dimensions,
             const backend::Target& target) {
  const std::optional<Accuracy> accuracy = accuracy_for(tolerance, dimensions);
  if (!accuracy) return false;
  const double proxies = proxies_of(*accuracy, dimensions);
  const double to_start = 5e6 + 2e7 * gpu_units_of(target);
  const double per_point = 500 + 10 * gpu_units_of(target) + 4 * proxies;
  const double per_meeting = std::pow(5, dimensions) * proxies;
  const auto fewer = static_cast<double>(std::min(rows, columns));
  const auto more = static_cast<double>(std::max(rows, columns));
  return to_start + per_point * (fewer + more) + per_meeting * fewer < fewer * more / 2;
}

double bound_cost_on(const backend::Target& target) { return 50 + 75 * gpu_units_of(target); }

}  // namespace inlace::far
