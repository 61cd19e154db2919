#include "solvers/integrate/cubature/cell.hpp"

#include <algorithm>

#include "solvers/integrate/survey/survey.hpp"
#include "solvers/integrate/survey/switches.hpp"

namespace inlace::integration {
namespace {

/// Coefficients that fall by less than this over two degrees do not show a smooth function.
constexpr double flat_decay = 0.25;
/// Below this order, four coefficients are too many of all there are to say how they go on.
constexpr int lowest_telling_order = 8;
/// After this many, a halving takes mass off a singular cell, if it has an integral.
constexpr int halvings_to_shrink = 16;

/// Up to three dimensions a high order costs little, and one order lets a batch share its launches.
/// Above, a halving along every axis costs far more than a few more nodes.
int most_nodes_along(std::size_t axis, std::size_t dimensions) {
  if (dimensions <= 3) return first_orders(dimensions)[axis];
  return dimensions == 4 ? highest_order : dimensions == 5 ? 16 : dimensions == 6 ? 14 : 12;
}

/// The end of the Legendre series along one axis. Degrees go in pairs, since symmetry can cancel
/// every other one.
struct Spectrum {
  Spectrum(const Cell& cell, std::size_t component, std::size_t axis) : order(cell.orders[axis]) {
    const Moments moments{&cell.moments[component * Moments::size(cell.box.size())]};
    const auto pair = [&](std::size_t below) {
      return std::abs(moments.coefficient(axis, below)) +
             std::abs(moments.coefficient(axis, below + 1));
    };
    tail = pair(0) * volume_of(cell.box);
    decay = pair(0) == 0 ? 0 : std::min(pair(0) / pair(2), 1.0);
  }

  /// An error that needs no other rule to confirm it. Even a jump's is no more than twice the tail.
  double safe_error(const Part& part) const {
    if (decay > flat_decay) return 1.5 * tail / (1 - std::min(part.shrinkage, 0.999));
    const bool is_smooth =
        !part.is_opaque && part.hidden.size == 0 && order >= lowest_telling_order;
    return 2 * tail * (is_smooth ? std::max(std::pow(decay / flat_decay, 2), 0.03) : 1);
  }

  /// A Gauss rule's error is that of the coefficient of twice its order.
  double predicted_error() const { return 4 * tail * std::pow(decay, order / 2.0); }

  int order;
  double tail;
  double decay;
};

/// Bounds know nothing of a jump inside a loop, and samples miss one that is nearer to an end than
/// the first node. It shows as a gap between the samples' polynomial and the value at the end.
void check_ends(Cell& cell, Probe& probe) {
  const Interval side = cell.box.front();
  const double unsampled = 2 * side.width() / std::pow(cell.orders.front(), 2);
  const Interval inside = side.widened(-64);
  for (const bool is_high : {false, true}) {
    const std::vector<double>& values = probe.values_at({is_high ? inside.high : inside.low});
    for (std::size_t k = 0; k < values.size(); ++k) {
      const Moments moments{&cell.moments[k * Moments::size(1)]};
      const double gap = std::abs(values[k] - moments.at_end(is_high));
      // A far larger gap is a singularity, which the coefficients do show.
      if (cell.parts[k].is_opaque &&
          (gap < 1e3 * moments.mean_size() || moments.mean_size() == 0) && std::isfinite(gap)) {
        cell.parts[k].estimate.error += gap * unsampled;
      }
    }
  }
}

/// On a steep flank this outweighs all other rounding. Only on a line are the slopes known.
/// Otherwise the integrand is taken to change by its own size across the cell, unless the highest
/// coefficients, which the same noise reaches, are too small for that.
double lost_to_rounded_nodes(const Cell& cell, std::size_t component) {
  if (cell.box.size() == 1) {
    const Moments moments{&cell.moments[component * Moments::size(1)]};
    return std::abs(moments.from_rounded_nodes()) * volume_of(cell.box);
  }
  double lost = 0;
  for (std::size_t axis = 0; axis < cell.box.size(); ++axis) {
    const Interval side = cell.box[axis];
    const double shift = epsilon_of(Precision::f32) / 2 * side.largest() / side.width();
    lost += std::fmin(shift * cell.parts[component].estimate.mass,
                      4 * Spectrum(cell, component, axis).tail);
  }
  return lost;
}

/// The samples cannot show what float does to all of them alike: an underflow, or the rounding of
/// an exponent. One point in both precisions does.
void check_float(Cell& cell, Probe& probe) {
  Point point = off_centre_of(cell.box);
  for (double& coordinate : point) coordinate = static_cast<float>(coordinate);
  const std::vector<double> narrow = probe.float_values_at(point);
  const std::vector<double>& wide = probe.values_at(point);
  for (std::size_t k = 0; k < cell.parts.size(); ++k) {
    Part& part = cell.parts[k];
    const double volume = volume_of(cell.box);
    // Near the end of the range, a device may flush what the host still holds.
    const double lost = std::abs(wide[k] - (std::abs(narrow[k]) < 1e-37 ? 0 : narrow[k])) * volume;
    part.lost_in_float = std::isfinite(lost) ? lost : 0;
    part.lost_in_float += lost_to_rounded_nodes(cell, k);
    part.estimate.error += part.lost_in_float;
  }
}

/// Nearer to the singular place, nodes would find nothing but rounding, and then a division by 0.
void check_blur(Cell& cell, Probe& probe, const Goal& goal) {
  const std::vector<double>& values = probe.values_at(off_centre_of(cell.box));
  const std::vector<double>& rounding = probe.rounding();
  for (std::size_t k = 0; k < cell.parts.size(); ++k) {
    Part& part = cell.parts[k];
    // The point may lie on the flank of a peak, far higher than any node.
    const double size = std::max(std::abs(values[k]), part.estimate.mass / volume_of(cell.box));
    const double noise = rounding[k] * goal.epsilon / size;
    if (noise < std::sqrt(goal.epsilon) || !std::isfinite(noise)) continue;
    cell.is_blurred = true;
    // So small a tail is that noise, whose growth is no sign of a divergence.
    if (part.tail < 1e-4 * part.estimate.mass) {
      part.estimate.error =
          std::min(part.estimate.error, 4 * part.tail + noise * part.estimate.mass);
    }
  }
}

bool is_rounding_noise(const Cell& cell, std::size_t component, Probe& probe, const Goal& goal) {
  const Part& part = cell.parts[component];
  const double volume = volume_of(cell.box);
  const double least = 8 * goal.epsilon * part.estimate.mass + 2 * part.lost_in_float;
  if (part.estimate.error <= least) return true;
  if (part.estimate.error > 8 * part.tail ||
      part.tail > std::cbrt(goal.epsilon) * part.estimate.mass) {
    return false;
  }
  probe.values_at(centre_of(cell.box));
  const double noise = probe.rounding()[component] * goal.epsilon * volume;
  return part.tail <= noise / 2 && std::isfinite(noise);
}

/// Empty if the worst axis would need more nodes than it may have.
Orders higher_orders(const Cell& cell, std::size_t component, double target, int worst_axis) {
  const std::size_t dimensions = cell.box.size();
  const double share = target / static_cast<double>(dimensions);
  Orders orders = cell.orders;
  for (std::size_t axis = 0; axis < dimensions; ++axis) {
    const Spectrum spectrum(cell, component, axis);
    const bool is_worst = std::cmp_equal(axis, worst_axis);
    if (!is_worst && spectrum.safe_error(cell.parts[component]) <= share) continue;
    // Each node makes the rule exact for two more degrees.
    const double more =
        spectrum.decay > 0.8 ? infinity
        : spectrum.predicted_error() <= share
            ? 1
            : std::log(share / spectrum.predicted_error()) / std::log(spectrum.decay);
    const int order = cell.orders[axis];
    const int most = most_nodes_along(axis, dimensions);
    if (is_worst && order >= lowest_telling_order && order + more > most) return {};
    const double step = std::ceil(std::clamp<double>(more, 1, std::max(2, order / 2)));
    orders[axis] = std::min(order + static_cast<int>(step), most);
  }
  return orders;
}

}  // namespace

Orders first_orders(std::size_t dimensions) {
  // Unequal orders share no node, so none falls on a diagonal, where many integrands are 0/0.
  if (dimensions == 1) return {highest_order};
  if (dimensions == 2) return {12, 14};
  if (dimensions == 3) return {8, 9, 10};
  return Orders(dimensions, dimensions <= 5 ? 6 : dimensions == 6 ? 5 : 4);
}

void assess(Cell& cell, Probe& probe, const Goal& goal) {
  const std::size_t dimensions = cell.box.size();
  const double volume = volume_of(cell.box);
  for (std::size_t k = 0; k < cell.parts.size(); ++k) {
    Part& part = cell.parts[k];
    const Part former = part;
    const Moments moments{&cell.moments[k * Moments::size(dimensions)]};
    part.tail = 0;
    for (std::size_t axis = 0; axis < dimensions; ++axis) part.tail += Spectrum(cell, k, axis).tail;
    if (cell.former_orders.empty() && former.tail > 0) {
      const double latest = std::clamp(part.tail / former.tail, 0.2, 4.0);
      part.shrinkage *= std::sqrt(std::sqrt(latest / part.shrinkage));
    }

    double safe = 0;
    double confirmed = 0;
    for (std::size_t axis = 0; axis < dimensions; ++axis) {
      const Spectrum spectrum(cell, k, axis);
      const double error = spectrum.safe_error(part);
      const bool has_risen =
          !cell.former_orders.empty() && cell.former_orders[axis] < spectrum.order;
      safe += error;
      confirmed += has_risen ? std::min(error, 4 * spectrum.predicted_error()) : error;
    }
    part.estimate = {moments.mean() * volume, safe, moments.mean_size() * volume};
    if (!cell.former_orders.empty()) {
      // The change is the former rule's error, and stands for this one's in case the decay lies.
      const double change = std::abs(part.estimate.value - former.estimate.value);
      part.estimate.error = std::min(safe, confirmed + change);
    }
    // A pole or a cusp that falls well between two nodes has a far smaller tail than its error.
    if (probe.black_box() != nullptr && part.tail > former.tail / 1024 &&
        part.tail > std::sqrt(goal.epsilon) * part.estimate.mass) {
      const double usual_tail = former.tail > 0 ? former.tail : 8 * part.tail;
      part.estimate.error =
          std::max(part.estimate.error, 4 * usual_tail / (1 - std::min(part.shrinkage, 0.999)));
    }
    // The coefficients are means over the other axes, in which a pole like (x - 1/2) / y cancels.
    if (dimensions > 1 && cell.is_singular && cell.halvings >= halvings_to_shrink &&
        cell.former_orders.empty() && part.estimate.mass > 0.99 * former.estimate.mass) {
      part.estimate.error = std::max(part.estimate.error, part.estimate.mass);
    }
    part.estimate.error += 2 * goal.epsilon * part.estimate.mass;
  }
  if (cell.is_singular) check_blur(cell, probe, goal);
  if (dimensions == 1 && std::ranges::any_of(cell.parts, &Part::is_opaque)) check_ends(cell, probe);
  if (goal.precision == Precision::f32) check_float(cell, probe);
}

Refinement choose_refinement(const Cell& cell, std::size_t component, double target, Probe& probe,
                             const Goal& goal) {
  const Part& part = cell.parts[component];
  const auto [hidden, hidden_axis] = part.hidden;
  if (hidden > part.estimate.error / 100) {
    const std::optional<Cut> cut = find_switch(probe, cell.box, hidden_axis);
    if (cut && can_halve(cell.box[hidden_axis], goal.precision)) return {.cut = cut};
  }

  const bool hides_most = hidden > part.estimate.error && std::isfinite(hidden);
  int axis = hidden_axis;
  if (!hides_most) {
    if (is_rounding_noise(cell, component, probe, goal)) return {};
    const auto error_along = [&](int k) { return Spectrum(cell, component, k).safe_error(part); };
    for (int k = 0; k < std::ssize(cell.box); ++k) {
      if (error_along(k) > error_along(axis)) axis = k;
    }
  }
  // More nodes see finer features only until widest_exponent() levels off.
  if (cell.box.size() > 3 && !cell.is_singular && (!hides_most || cell.orders[axis] < 7)) {
    Orders orders = higher_orders(cell, component, target, axis);
    if (!orders.empty()) return {std::move(orders)};
  }
  if (!can_halve(cell.box[axis], goal.precision)) return {};
  return {.cut = Cut{axis, halfway(cell.box[axis])}};
}

}  // namespace inlace::integration
