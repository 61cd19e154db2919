#include "solvers/fit/linearization.hpp"

#include <algorithm>
#include <cmath>

#include "solvers/fit/sharing.hpp"

namespace inlace::fitting {
namespace {

/// What a pass sums besides the products, in this order.
enum Extra : std::size_t { used_points, objective_terms, weighted_data, extra_count };

/// After the problem's own arguments come the scale of the loss, the lift (NaN for none), the
/// scales of the columns, and for differences their ends.
std::vector<math::Real> augmented_row(const Problem& problem, Slopes slopes,
                                      std::span<const dynamic::Values> values) {
  using math::Real;
  const auto number = [&](std::size_t k) { return Real(values[problem.end_of_arrays() + k][0]); };
  const Point point = problem.point(values);
  const std::size_t free = problem.free().size();
  const Tangent tangent =
      slopes == Slopes::exact
          ? problem.tangent(values, problem.free())
          : problem.secant(values, values.subspan(problem.end_of_arrays() + 3 + free, 2 * free));
  const Loss loss = problem.options().loss;
  const Real weight = point.weighting.weight;

  LossTerms terms = loss_terms(loss, tangent.value, point.y, weight, number(0));
  if (loss == Loss::squares) {
    terms.objective = 0;  // the product of r with itself has it, and over a wider range
  } else if (problem.is_linear()) {
    const Real lift = number(1);
    terms = {select(isnan(lift), terms.objective, 0.0), select(isnan(lift), terms.weight, weight),
             select(isnan(lift), terms.residual, weight * (point.y + lift - tangent.value))};
  }
  math::Bool is_valid = is_valid_observation(loss, point.y);
  for (const Real x : point.x) is_valid = is_valid && isfinite(x);

  std::vector<Real> row;
  row.reserve(tangent.slopes.size() + 1 + extra_count);
  for (const Real slope : tangent.slopes) row.push_back(terms.weight * slope);
  row.push_back(terms.residual);
  for (std::size_t k = 0; k < row.size(); ++k) row[k] *= number(2 + k);
  row.insert(row.end(), {select(is_valid, 1.0, NAN), terms.objective, terms.weight * point.y});
  for (Real& element : row) element = select(point.weighting.is_used, element, 0.0);
  Real& used = row[row.size() - extra_count + used_points];
  used = select(point.weighting.is_valid, used, NAN);
  return row;
}

}  // namespace

double Linearization::gain_of(std::span<const double> step) const {
  std::vector<Wide> moves;
  moves.reserve(step.size());
  for (std::size_t k = 0; k < step.size(); ++k)
    moves.push_back({step[k] * lengths[k] / residual()});
  Wide gain;
  for (std::size_t i = 0; i < moves.size(); ++i) {
    Wide slope = scaled(cosine(i, parameters()), 2.0);
    for (std::size_t j = 0; j < moves.size(); ++j) slope = slope - cosine(i, j) * moves[j];
    gain = gain + slope * moves[i];
  }
  return gain.high;
}

Linearizer::Linearizer(const Problem& problem, Slopes slopes)
    : problem_(problem),
      reduce_({[&problem, slopes](auto values) { return augmented_row(problem, slopes, values); },
               problem.free().size() + 1, extra_count},
              problem.device(), {problem.precision(), problem.options().compute.fast}),
      scales_(problem.free().size() + 1, 1.0) {}

std::optional<Linearization> Linearizer::operator()(const FitData& data,
                                                    std::span<const double> params,
                                                    std::optional<double> lift) {
  return pass(data, params, lift, {});
}

std::optional<Linearization> Linearizer::by_differences(const FitData& data,
                                                        std::span<const double> params,
                                                        double share) {
  std::vector<double> ends;
  for (const std::size_t k : problem_.free()) {
    const auto [lower, upper] = problem_.options().bounds[k];
    const double step = difference_step(params[k], share);
    ends.insert(ends.end(), {std::max(params[k] - step, lower), std::min(params[k] + step, upper)});
  }
  return pass(data, params, {}, ends);
}

std::optional<Linearization> Linearizer::pass(const FitData& data, std::span<const double> params,
                                              std::optional<double> lift,
                                              std::span<const double> ends) {
  if (problem_.renew()) problem_.renew()(params);
  // A scale from other data may have to go back to 1 before the right one shows.
  constexpr int most_passes = 3;
  for (int passes = 0; passes < most_passes; ++passes) {
    auto arguments = problem_.arguments(data, params, dynamic::Role::column);
    arguments.push_back({.number = problem_.options().loss_scale});
    arguments.push_back({.number = lift.value_or(NAN)});
    for (const double scale : scales_) arguments.push_back({.number = scale});
    for (const double end : ends) arguments.push_back({.number = end});
    Gram gram = reduce_(std::move(arguments), data.y.length);
    add_other_ranks(gram, problem_.options().compute.communicator);
    if (rescale(gram)) continue;

    const auto is_finite = [](Wide sum) { return std::isfinite(sum.high); };
    if (!std::ranges::all_of(gram.magnitudes, is_finite)) break;
    return normalized(gram, lift || problem_.options().loss == Loss::squares);
  }
  return {};
}

/// Whether a scale had to change. The range leaves room for the low parts of the products and for
/// 2^32 points, and is so wide in f64 that the scales there are nearly always 1.
bool Linearizer::rescale(const Gram& gram) {
  const bool is_float = problem_.precision() == Precision::f32;
  const int lowest = is_float ? -8 : -300;
  const int highest = is_float ? 56 : 300;
  const int widest_scale = is_float ? 126 : 1000;
  const std::vector<double> before = scales_;
  for (std::size_t k = 0; k < scales_.size(); ++k) {
    const double magnitude = gram.magnitudes[k].high;
    if (magnitude == 0 || !std::isfinite(magnitude)) {
      scales_[k] = 1;
    } else if (const int size = std::ilogb(magnitude); size < lowest || size > highest) {
      const int wanted = std::ilogb(scales_[k]) + (lowest + highest) / 2 - size;
      scales_[k] = std::ldexp(1.0, std::clamp(wanted, -widest_scale, widest_scale));
    }
  }
  return scales_ != before;
}

Linearization Linearizer::normalized(const Gram& gram, bool is_squares) const {
  const std::size_t columns = scales_.size();
  Linearization result;
  result.lengths.reserve(columns);
  result.cosines.reserve(gram.products.size());
  std::vector<Wide> inverses;
  inverses.reserve(columns);
  for (std::size_t k = 0; k < columns; ++k) {
    const double length = std::sqrt(gram.products[k * columns + k].high);
    result.lengths.push_back(length / scales_[k]);
    inverses.push_back(length > 0 ? Wide{1} / Wide{length} : Wide{});
  }
  for (std::size_t k = 0; k < gram.products.size(); ++k) {
    result.cosines.push_back(gram.products[k] * inverses[k / columns] * inverses[k % columns]);
  }
  const auto extra = [&](Extra which) { return gram.magnitudes[columns + which].high; };
  result.misfit = is_squares ? result.residual() : std::sqrt(extra(objective_terms));
  result.points = static_cast<std::size_t>(extra(used_points));
  result.data_length = extra(weighted_data) / std::sqrt(std::max(extra(used_points), 1.0));
  return result;
}

}  // namespace inlace::fitting
