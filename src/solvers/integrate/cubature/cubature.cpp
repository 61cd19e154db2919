#include "solvers/integrate/cubature/cubature.hpp"

#include <algorithm>
#include <map>
#include <numeric>

#include "solvers/integrate/black_box.hpp"
#include "solvers/integrate/cubature/fitted_rule.hpp"
#include "solvers/integrate/cubature/waving_tail.hpp"
#include "solvers/integrate/survey/survey.hpp"
#include "solvers/integrate/survey/switches.hpp"

namespace inlace::integration {
namespace {

/// Where bounds are infinite, cells are halved unasked down to this part of the range, so that a
/// feature beside the singular place gets a cell with finite bounds. Along a singular line that
/// would never end, hence the budget.
constexpr double narrowest_explored = 0x1p-40;
/// Further, while the samples have found nothing at all.
constexpr double narrowest_empty = 0x1p-128;
constexpr std::uint64_t exploration_in_one_dimension = 100'000;
constexpr std::uint64_t exploration_in_several = 2'000'000;
/// A singular cell that is this narrow, and whose error still does not shrink, never will.
constexpr double narrowest_hopeful = 0x1p-50;
/// Of a black box, only this many towards one end show that it is singular.
constexpr int halvings_to_singular = 6;
/// The host takes a hundred times as long over an evaluation as a kernel, so fitted rules get this
/// share of the budget.
constexpr double fitted_share = 0.1;
/// In evaluations. Neither is begun on a smaller budget.
constexpr double usual_fit = 1e4;
constexpr std::uint64_t usual_filter = 100'000;
/// Levels that bend less are flat to rounding.
constexpr double least_bend = 1e-9;

double error_of(const Part& part) {
  return part.estimate.error + (std::isinf(part.hidden.size) ? 0 : part.hidden.size);
}

double in_tolerances(double error, double tolerance) {
  return error / std::max(tolerance, std::numeric_limits<double>::denorm_min());
}

/// The component whose error takes the largest share of what it is allowed.
struct WorstPart {
  double share = 0;
  int component = 0;
};

WorstPart worst_part(const Cell& cell, std::span<const double> allowances) {
  WorstPart worst;
  for (int k = 0; k < std::ssize(cell.parts); ++k) {
    const double part = in_tolerances(error_of(cell.parts[k]), allowances[k]);
    if (part > worst.share) worst = {part, k};
  }
  return worst;
}

/// Than this fraction of the range, or from a far peak onwards of the stretch that holds the peak.
bool is_narrower(const Cell& cell, const Probe& probe, int axis, double fraction) {
  double scale = std::min(probe.box()[axis].width(), 1.0);
  for (const Outlier& outlier : probe.outliers()) {
    const auto side = outlier.sides.find(axis);
    if (side != outlier.sides.end() && cell.box[axis].smallest() <= side->second.largest()) {
      scale = std::min(scale, side->second.largest());
    }
  }
  return cell.box[axis].width() < fraction * scale;
}

}  // namespace

Cubature::Cubature(Probe& probe, const Goal& goal) : probe_(probe), goal_(goal) {
  const std::size_t components = probe.integrand().components();
  standing_.estimates.resize(components);
  for (Box& box : first_cells(probe, goal)) {
    add({std::move(box), first_orders(probe.box().size()), {}, std::vector<Part>(components)});
  }
  count_next_cost();
}

void Cubature::count_next_cost() {
  next_cost_ = 0;
  for (const Cell& cell : waiting_) next_cost_ += nodes_in(cell.orders);
}

void Cubature::stop(IntegrationStatus status, Point location) {
  if (standing_.status) return;
  standing_.status = status;
  standing_.location = std::move(location);
}

void Cubature::add(Cell cell) {
  const std::vector<Bound>& bounds = probe_.enclose_inside(cell.box, cell.orders);
  if (std::ranges::all_of(bounds, &Bound::is_zero)) return;
  enclose(cell, bounds);
  const bool is_infinite = !cell.box.front().is_finite();
  if (cell.box.size() == 1 && (cell.is_singular || is_infinite) && add_singular_end(cell)) return;
  if (is_infinite) {
    const auto [low, high] = cell.box.front();
    return stop(IntegrationStatus::not_finite, {std::isinf(high) ? high : low});
  }
  cell.moments.resize(cell.parts.size() * Moments::size(cell.box.size()));
  waiting_.push_back(std::move(cell));
}

void Cubature::enclose(Cell& cell, const std::vector<Bound>& bounds) const {
  cell.is_singular = std::ranges::any_of(bounds, &Bound::is_singular);
  if (const BlackBox* black_box = probe_.black_box(); black_box != nullptr) {
    const auto [low, high] = cell.box.front();
    cell.is_singular = cell.halvings >= halvings_to_singular &&
                       (black_box->is_end(low) || black_box->is_end(high));
  }
  cell.skips_records = cell.box.size() == 1 && std::ranges::any_of(bounds, &Bound::is_opaque) &&
                       can_halve(cell.box.front(), goal_.precision) &&
                       skips_records(probe_, cell.box.front());
  for (std::size_t k = 0; k < bounds.size(); ++k) {
    const auto [roughness, axis] = bounds[k].roughness;
    // What slips between the nodes fills about one gap. On a line it is cheap to assume the worst.
    const double fraction = cell.box.size() == 1 ? 1 : 2.0 / cell.orders[axis];
    cell.parts[k].hidden = {times(roughness, fraction * volume_of(cell.box)), axis};
    cell.parts[k].is_opaque = bounds[k].is_opaque;
  }
}

bool Cubature::add_singular_end(const Cell& cell) {
  const auto [low, high] = cell.box.front();
  const auto is_singular_at = [&](double end) {
    if (probe_.black_box() != nullptr) return probe_.black_box()->is_end(end);
    return probe_.singular_axis(point_box({end})).has_value();
  };
  const bool at_high = std::isinf(high) || (!std::isinf(low) && is_singular_at(high));
  if (!at_high && !std::isinf(low) && !is_singular_at(low)) return false;
  const double from = at_high ? low : high;
  Cell beyond = cell;
  beyond.end = SingularEnd::climb(probe_, from, at_high ? high : low, goal_.precision);
  if (beyond.end == nullptr) return false;
  const bool may_wave = beyond.end->erratic_at > 0 && goal_.options.max_evaluations >= usual_filter;
  const auto waves = may_wave ? filter_waves(probe_, goal_, from, *beyond.end) : nullptr;
  if (waves) beyond.end = waves;
  standing_.evaluations += beyond.end->evaluations;
  const Interval rest = between(from, beyond.end->rungs.front().position);
  // No bounds tell what lies between the rungs of a black box, so the first ones get cells.
  const bool is_blind = probe_.black_box() != nullptr && std::isinf(beyond.end->end) && !waves;
  const std::size_t covered = is_blind ? std::min(probe_.black_box()->first_regions() + 2, 6) : 0;
  const std::size_t rung = std::min(covered, beyond.end->rungs.size() - 1);
  move_to_rung(std::move(beyond), rung);
  add({{rest}, cell.orders, {}, cell.parts});
  return true;
}

/// The stretches that it passes become cells.
void Cubature::move_to_rung(Cell cell, std::size_t rung) {
  const std::vector<SingularEnd::Rung>& rungs = cell.end->rungs;
  for (std::size_t k = cell.rung; k < rung; ++k) {
    add({{between(rungs[k].position, rungs[k + 1].position)},
         cell.orders,
         {},
         std::vector<Part>(cell.parts.size())});
  }
  cell.rung = rung;
  cell.box = {between(rungs[rung].position, cell.end->end)};
  for (std::size_t k = 0; k < cell.parts.size(); ++k) {
    cell.parts[k] = {rungs[rung].beyond[k]};
  }
  cells_.push_back(std::move(cell));
}

void Cubature::advance() {
  standing_.evaluations += next_cost();
  for (Cell& cell : waiting_) {
    if (!std::ranges::all_of(cell.moments, [](double x) { return std::isfinite(x); })) {
      const std::optional<Point> found = sample_for_non_finite(probe_, cell.box, goal_.precision);
      was_unlucky_ = cell.is_singular && !found;
      return stop(IntegrationStatus::not_finite, found.value_or(centre_of(cell.box)));
    }
    assess(cell, probe_, goal_);
    cells_.push_back(std::move(cell));
  }
  waiting_.clear();

  const std::vector<Errors> errors = tally();
  foresee_cost();
  const bool must_explore = std::ranges::any_of(cells_, [&](auto& c) { return is_unexplored(c); });
  if (!must_explore && goal_.excess(standing_.estimates) <= 1) {
    return stop(IntegrationStatus::converged);
  }
  // While the error is far too large the value is uncertain too, and with it the tolerance.
  const double deepest_cut = probe_.box().size() <= 3 ? 1e-4 : 1e-2;
  std::vector<double> allowances;
  bool is_stuck = !must_explore;
  for (std::size_t k = 0; k < errors.size(); ++k) {
    const auto [in_final, in_others] = errors[k];
    const double room = goal_.tolerance(k, standing_.estimates[k]) - in_final;
    const double enough = room > 0 ? room : in_final;
    is_stuck = is_stuck && !(in_others > enough);
    allowances.push_back(std::max(enough / 2, deepest_cut * std::min(in_others, 1 / tiniest)));
  }
  if (is_stuck) return give_up();
  refine_worst(allowances);
  share_orders();
  count_next_cost();
  if (cells() > goal_.options.max_regions) stop(IntegrationStatus::budget_spent);
}

void Cubature::foresee_cost() {
  const Round now{static_cast<double>(standing_.evaluations), goal_.excess(standing_.estimates)};
  const Round before = std::exchange(last_round_, now);
  const double power =
      std::log(before.excess / now.excess) / std::log(now.evaluations / before.evaluations);
  expected_cost_ = power > 0 && std::isfinite(power)
                       ? now.evaluations * std::pow(now.excess, 1 / power)
                       : infinity;
}

bool Cubature::is_unexplored(const Cell& cell) const {
  if (cell.skips_records && !cell.end) return true;
  const bool is_line = cell.box.size() == 1;
  if (explored_ > (is_line ? exploration_in_one_dimension : exploration_in_several)) return false;
  return !cell.is_final && !cell.is_blurred &&
         std::ranges::any_of(cell.parts, [&](const Part& part) {
           const auto [hidden, axis] = part.hidden;
           const double narrowest = part.estimate.mass > 0 ? narrowest_explored : narrowest_empty;
           return std::isinf(hidden) && can_halve(cell.box[axis], goal_.precision) &&
                  !is_narrower(cell, probe_, axis, narrowest);
         });
}

std::vector<Cubature::Errors> Cubature::tally() {
  std::vector<Errors> errors(standing_.estimates.size());
  for (std::size_t k = 0; k < errors.size(); ++k) {
    long double value = 0;
    double mass = 0;
    for (const Cell& cell : cells_) {
      value += cell.parts[k].estimate.value;
      mass += cell.parts[k].estimate.mass;
      (cell.is_final ? errors[k].in_final : errors[k].in_others) += error_of(cell.parts[k]);
    }
    standing_.estimates[k] = {static_cast<double>(value), errors[k].in_final + errors[k].in_others,
                              mass};
  }
  return errors;
}

void Cubature::give_up() {
  const std::vector<double> tolerances = goal_.tolerances(standing_.estimates);
  const Cell& cell = *std::ranges::max_element(
      cells_, {}, [&](const Cell& each) { return worst_part(each, tolerances).share; });
  const Part& part = cell.parts[worst_part(cell, tolerances).component];
  const bool grows = cell.end ? std::isinf(part.estimate.error) : part.shrinkage > 0.95;
  stop(grows ? IntegrationStatus::divergent : IntegrationStatus::rounding,
       cell.end                    ? Point{cell.end->end}
       : grows || cell.is_singular ? centre_of(cell.box)
                                   : Point());
}

void Cubature::refine_worst(std::span<const double> allowances) {
  // The cells that stay are the most whose errors together use no more than the allowance.
  std::vector<std::pair<double, std::size_t>> ranking;
  for (std::size_t k = 0; k < cells_.size(); ++k) {
    const Cell& cell = cells_[k];
    const double part = cell.is_final ? 0 : worst_part(cell, allowances).share;
    ranking.emplace_back(is_unexplored(cell) ? infinity : part, k);
  }
  std::ranges::sort(ranking);
  double used = 0;
  std::vector<bool> is_chosen(cells_.size());
  for (const auto& [part, k] : ranking) is_chosen[k] = (used += part) > 1;

  std::vector<Cell> chosen;
  std::size_t kept = 0;
  for (std::size_t k = 0; k < is_chosen.size(); ++k) {
    if (is_chosen[k]) {
      chosen.push_back(std::move(cells_[k]));
    } else if (kept++ != k) {
      cells_[kept - 1] = std::move(cells_[k]);
    }
  }
  cells_.resize(kept);

  // Errors of a few subnormal units do not add up as they should.
  if (chosen.empty()) return give_up();

  std::vector<double> targets = goal_.tolerances(standing_.estimates);
  for (double& target : targets) target /= 2 * static_cast<double>(chosen.size());
  for (Cell& cell : chosen) refine(std::move(cell), targets);
}

void Cubature::refine(Cell cell, std::span<const double> targets) {
  if (cell.end) return descend(std::move(cell), targets);
  if (cell.skips_records) return split(cell, {0, halfway(cell.box.front())});
  if (fit(cell, targets)) return;
  if (is_unexplored(cell)) {
    const int axis = std::ranges::max(cell.parts, {}, [](const Part& part) {
                       return part.hidden.size;
                     }).hidden.axis;
    explored_ += 2 * nodes_in(cell.orders);
    return split(cell,
                 find_switch(probe_, cell.box, axis).value_or(Cut{axis, halfway(cell.box[axis])}));
  }
  const int component = worst_part(cell, targets).component;
  if (cell.is_fitted) {
    const int axis = widest_axis(cell, {});
    const Estimate& estimate = cell.parts[component].estimate;
    cell.is_final =
        !can_halve(cell.box[axis], goal_.precision) || (cell.is_blurred && cell.is_singular) ||
        error_of(cell.parts[component]) <= 64 * epsilon_of(Precision::f64) * estimate.mass;
    return cell.is_final ? cells_.push_back(std::move(cell))
                         : split(cell, {axis, halfway(cell.box[axis])});
  }
  const Refinement refinement =
      choose_refinement(cell, component, targets[component], probe_, goal_);
  if (!refinement.orders.empty()) {
    cell.former_orders = std::exchange(cell.orders, refinement.orders);
    return add(std::move(cell));
  }
  cell.is_final =
      !refinement.cut || (cell.is_singular && cell.parts[component].shrinkage > 0.99 &&
                          is_narrower(cell, probe_, refinement.cut->axis, narrowest_hopeful));
  cell.is_final ? cells_.push_back(std::move(cell)) : split(cell, *refinement.cut);
}

/// Gives the cell a fitted rule, or halves it so that one will fit. False if it does neither.
bool Cubature::fit(Cell& cell, std::span<const double> targets) {
  const std::size_t dimensions = cell.box.size();
  const Part& worst = cell.parts[worst_part(cell, targets).component];
  const double budget = fitted_share * static_cast<double>(goal_.options.max_evaluations);
  if (dimensions == 1 || dimensions > most_fitted_dimensions || cell.is_fitted ||
      cell.halvings < cell.halvings_to_fit || static_cast<double>(fitted_) + usual_fit > budget ||
      (worst.hidden.size == 0 && !is_unexplored(cell))) {
    return false;
  }
  // A fold makes a pole of infinity, which halving serves better. So does a plain cut a switch.
  if (short_of_infinity(cell.box, probe_) != cell.box ||
      find_switch(probe_, cell.box, worst.hidden.axis))
    return false;
  const auto take = [&](const Fit& found) {
    fitted_ += found.evaluations;
    standing_.evaluations += found.evaluations;
    if (found.has_failed) cell.halvings_to_fit = cell.halvings + 2 + cell.halvings / 2;
    if (found.parts.empty()) return false;
    for (std::size_t k = 0; k < found.parts.size(); ++k) {
      cell.parts[k].estimate = found.parts[k].estimate;
      cell.parts[k].hidden = found.parts[k].hidden;
    }
    cell.is_fitted = true;
    cells_.push_back(std::move(cell));
    return true;
  };
  const Fit sliced = fit_along_levels(cell, probe_, targets);
  if (take(sliced)) return true;
  // Until rounding ends it, halving shows what else there is beside a singular point.
  if (cell.is_blurred) return take(fit_to_corner(cell, probe_, targets));
  // The bounds would blame the axis across a surface, and leave cells as curved as they were.
  if (sliced.bends.empty() || std::ranges::max(sliced.bends) < least_bend) return false;
  const int axis = widest_axis(cell, sliced.bends);
  if (!can_halve(cell.box[axis], goal_.precision) ||
      is_narrower(cell, probe_, axis, narrowest_explored))
    return false;
  split(cell, {axis, halfway(cell.box[axis])});
  return true;
}

/// As a part of its range. If there are bends, it is among those with about the largest.
int Cubature::widest_axis(const Cell& cell, std::span<const double> bends) const {
  const auto part = [&](int axis) {
    if (!bends.empty() && bends[axis] < std::ranges::max(bends) / 2) return 0.0;
    return cell.box[axis].width() / probe_.box()[axis].width();
  };
  int widest = 0;
  for (int axis = 1; axis < std::ssize(cell.box); ++axis) {
    if (part(axis) > part(widest)) widest = axis;
  }
  return widest;
}

void Cubature::split(const Cell& cell, Cut cut) {
  Orders orders = cell.orders;
  orders[cut.axis] = std::max(orders[cut.axis] * 3 / 4, first_orders(orders.size())[cut.axis]);
  for (Box half : {cut.below(cell.box), cut.above(cell.box)}) {
    add({.box = std::move(half),
         .orders = orders,
         .parts = cell.parts,
         .halvings = cell.halvings + 1,
         .halvings_to_fit = cell.halvings_to_fit});
  }
}

void Cubature::descend(Cell cell, std::span<const double> targets) {
  const std::vector<SingularEnd::Rung>& rungs = cell.end->rungs;
  const auto excess_at = [&](std::size_t rung) {
    double worst = 0;
    for (std::size_t k = 0; k < targets.size(); ++k) {
      worst = std::max(worst, in_tolerances(rungs[rung].beyond[k].error, targets[k]));
    }
    return worst;
  };
  // The first further rung that is good enough, or else the best one.
  std::size_t best = cell.rung;
  for (std::size_t rung = best + 1; rung < rungs.size(); ++rung) {
    if (excess_at(rung) >= excess_at(best)) continue;
    best = rung;
    if (excess_at(best) <= 1) break;
  }
  cell.is_final = best == cell.rung;
  move_to_rung(std::move(cell), best);
}

/// A launch has one set of orders, so cells that are alike take the highest of theirs.
void Cubature::share_orders() {
  if (probe_.box().size() <= 3) return;
  std::map<int, Orders> shared;
  for (const Cell& cell : waiting_) {
    Orders& orders = shared.try_emplace(std::ranges::max(cell.orders), cell.orders).first->second;
    for (std::size_t k = 0; k < orders.size(); ++k) orders[k] = std::max(orders[k], cell.orders[k]);
  }
  for (Cell& cell : waiting_) cell.orders = shared.at(std::ranges::max(cell.orders));
}

}  // namespace inlace::integration
