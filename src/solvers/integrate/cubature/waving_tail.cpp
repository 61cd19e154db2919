#include "solvers/integrate/cubature/waving_tail.hpp"

#include <algorithm>
#include <array>
#include <numeric>

#include "inlace/integrate_on_host.hpp"
#include "inlace/rule.hpp"
#include "ir/bounds/functions.hpp"

namespace inlace::integration {
namespace {

constexpr double double_epsilon = epsilon_of(Precision::f64);
/// The mean is integrated in stretches that each end this many times as far out as they start.
constexpr double stretch_ratio = 4;
/// In steps, which are about radians: where rounding drowns the mean, and how far cells can go.
constexpr double furthest_mean = 1e12;
constexpr double furthest_rung = 1e7;
/// A ladder that is erratic only beyond this distance has met an underflow.
constexpr double furthest_wave = 1e60;
/// Heights and bounds are followed for this many stretches, a factor of 3e38.
constexpr std::size_t watched_stretches = 64;
/// The filter leaves exp(-this) of a wave that runs through as many radians in half its width.
constexpr double stopband = 36;

/// Those that are tried: narrow for one wave, wider for beats, finer for overtones.
struct FilterShape {
  double step_share;
  int half_width;
};
constexpr std::array<FilterShape, 4> filter_shapes{{{1, 48}, {1, 192}, {0.23, 768}, {1, 3072}}};

/// It has nodes on the ends, so that no jump lies outside all nodes.
Rule lobatto(unsigned order) {
  const Rule inner = Rule::jacobi(order - 2, 1, 1);
  std::vector<double> nodes{0};
  nodes.insert(nodes.end(), inner.nodes().begin(), inner.nodes().end());
  nodes.push_back(1);
  std::vector<double> weights(order);
  std::ranges::transform(nodes, weights.begin(), [&](double node) {
    return 1 / (order * (order - 1) * std::pow(std::legendre(order - 1, 2 * node - 1), 2));
  });
  return {std::move(nodes), std::move(weights)};
}

/// The integral of one component's mean over one stretch.
struct MeanIntegral {
  double value = 0;
  double error = 0;
  /// What rounding may have added.
  double noise = 0;
  /// Of the mean square, and what a jump in the waves' height may add if that is not smooth.
  double square = 0;
  double of_jumps = 0;

  double doubt() const { return error + noise; }
  bool is_visible() const { return std::abs(value) > 4 * doubt(); }
};

/// The integral over stretch k and all later ones, if the two before it and all after it bear out
/// a power law.
std::optional<Estimate> as_power_law(std::span<const MeanIntegral> means, std::size_t k) {
  if (k < 2 || !std::ranges::all_of(means.subspan(k - 2, 3), &MeanIntegral::is_visible)) return {};
  const double ratio = means[k].value / means[k - 1].value;
  if (ratio <= 0 || ratio >= 1) return {};
  const double drift = std::abs(ratio - means[k - 1].value / means[k - 2].value) +
                       means[k].doubt() / std::abs(means[k - 1].value);
  const double value = means[k].value / (1 - ratio);
  const double error = 4 * std::abs(value) * drift / std::pow(1 - ratio, 2);
  if (error > std::abs(value) / 2) return {};
  double expected = means[k].value;
  for (const MeanIntegral& later : means.subspan(k + 1)) {
    expected *= ratio;
    if (std::abs(later.value - expected) + later.error > error + 4 * later.noise) return {};
  }
  return Estimate{value, error, std::abs(value)};
}

/// Likewise, if there is nothing from there on.
std::optional<Estimate> as_nothing(std::span<const MeanIntegral> means, std::size_t k) {
  const double error = std::abs(means[k].value) + means[k].doubt();
  for (const MeanIntegral& later : means.subspan(k)) {
    if (later.is_visible() || std::abs(later.value) + later.error > error + 4 * later.noise) {
      return {};
    }
  }
  // Rounding, which grows with the phase, also drowns a mean like 1e-9 / x.
  std::size_t drowned = k;
  while (drowned > 0 && !means[drowned - 1].is_visible()) --drowned;
  const auto has_fallen = [&](std::size_t j) {
    return j > 0 && std::abs(means[j].value) < std::abs(means[j - 1].value) / 2;
  };
  if (drowned > 0 && !has_fallen(drowned - 1) && !has_fallen(drowned)) return {};
  return Estimate{0, 2 * error, 0};
}

/// From the start of each stretch to infinity.
std::vector<Estimate> sums_beyond(std::span<const MeanIntegral> means) {
  std::vector<Estimate> sums(means.size());
  Estimate best{0, infinity, 0};
  double of_jumps = 0;
  for (std::size_t k = means.size(); k-- > 0;) {
    best = {best.value + means[k].value, best.error + means[k].doubt(),
            best.mass + std::abs(means[k].value)};
    for (const auto& rest : {as_power_law(means, k), as_nothing(means, k)}) {
      if (rest && rest->error < best.error) best = *rest;
    }
    of_jumps += means[k].of_jumps;
    sums[k] = {best.value, best.error + of_jumps, best.mass};
  }
  return sums;
}

/// Places are distances from 0 towards the end, to the power that makes the periods steady: the
/// integral of sin(x^2) is that of sin(u) / (2 sqrt(u)).
class WavingTail {
 public:
  WavingTail(Probe& probe, const Goal& goal, double end) : probe_(probe), goal_(goal), end_(end) {
    for (std::size_t k = 0; k < probe.integrand().components(); ++k) {
      const bool is_passenger =
          probe.black_box() != nullptr && goal.tolerance(k, {0, 0, 0}) >= HostIntegrand::any_error;
      if (!is_passenger) components_.push_back(k);
    }
  }

  /// Finds the power, which is a multiple of 1/2, and returns about a radian there, or else 0.
  double find_waves(double erratic_at) {
    double distance = erratic_at;
    double radian = radian_near(distance);
    for (int tries = 0; tries < 5 && radian == 0; ++tries) radian = radian_near(distance *= 64);
    if (radian == 0) return 0;
    const double factor = distance > 1e7 * radian ? 1.0 / 16 : 16;
    const double other = radian_near(factor * distance);
    if (other > 0) power_ = 1 + std::round(2 * std::log(radian / other) / std::log(factor)) / 2;
    return power_ == 1  ? radian
           : power_ > 0 ? radian_near(place_of(std::max(factor, 1.0) * distance))
                        : 0;
  }

  double place_of(double distance) const { return std::pow(distance, power_); }

  /// About a radian of the fastest wave at that place. It is 0 if there is none that is far shorter
  /// than the distance.
  double radian_near(double distance) {
    constexpr std::array<double, 9> eighth_difference{1, -8, 28, -56, 70, -56, 28, -8, 1};
    std::vector<double> steps{distance / 128};
    while (steps.back() > 1e-14 * distance) steps.push_back(0.77 * steps.back());
    std::vector<std::vector<double>> differences(components_.size(), steps);
    std::vector<double> heights(components_.size());
    for (std::size_t j = 0; j < steps.size(); ++j) {
      // At two places a step apart, since a wave has its zeros.
      std::vector<std::array<double, 2>> sums(components_.size());
      for (std::size_t i = 0; i <= eighth_difference.size(); ++i) {
        const std::vector<double>& values = at(distance + static_cast<double>(i) * steps[j]);
        for (std::size_t k = 0; k < values.size(); ++k) {
          if (i < eighth_difference.size()) sums[k][0] += eighth_difference[i] * values[k] / 256;
          if (i > 0) sums[k][1] += eighth_difference[i - 1] * values[k] / 256;
          heights[k] = std::max(heights[k], std::abs(values[k]));
        }
      }
      for (std::size_t k = 0; k < sums.size(); ++k) {
        differences[k][j] = std::hypot(sums[k][0], sums[k][1]);
      }
    }
    std::size_t resolved = 0;
    for (std::size_t k = 0; k < components_.size(); ++k) {
      // A difference is the wave's height times sin(half the step's phase)^8.
      const double level = std::max(std::ranges::max(differences[k]) / 100, 1e-12 * heights[k]);
      for (std::size_t j = resolved; j < steps.size(); ++j) {
        if (!(differences[k][j] <= level)) resolved = j + 1;
      }
    }
    return resolved < 8 || resolved == steps.size() ? 0 : steps[resolved];
  }

  /// Without this, sin(x) would get the value 1.
  bool falls_to_zero(double start) {
    const auto heights_at = [&](std::size_t stretch) {
      std::vector<double> sums(components_.size());
      for (int j = 0; j < 32; ++j) {
        const double place = start * std::pow(stretch_ratio, stretch) * std::exp(j / 31.7);
        std::ranges::transform(sums, at(place), sums.begin(),
                               [](double sum, double value) { return sum + std::abs(value); });
      }
      return sums;
    };
    for (std::size_t last = watched_stretches; last >= 8; last /= 2) {
      const std::vector<double> far = heights_at(last);
      // As when a power overflows.
      if (!std::isfinite(std::reduce(far.begin(), far.end()))) continue;
      return std::ranges::equal(far, heights_at(last * 3 / 4),
                                [](double later, double earlier) { return later <= earlier / 2; });
    }
    return false;
  }

  /// Chooses the first filter that leaves nothing of the waves.
  bool find_filter(double radian, double start) {
    return std::ranges::any_of(filter_shapes, [&](FilterShape shape) {
      step_ = radian * shape.step_share;
      weights_.clear();
      for (int j = -shape.half_width; j <= shape.half_width; ++j) {
        const double t = static_cast<double>(j) / shape.half_width;
        weights_.push_back(std::exp(stopband * (std::sqrt(1 - t * t) - 1)));
      }
      const double total = std::reduce(weights_.begin(), weights_.end());
      for (double& weight : weights_) weight /= total;
      return std::ranges::all_of(
          integrate_mean(start + 100 * half_width()), [](const MeanIntegral& mean) {
            return mean.error <= 100 * mean.noise + 1e-6 * std::abs(mean.value);
          });
    });
  }

  std::vector<SingularEnd::Rung> rungs(double start) {
    // Where the filter has its centre at the start of each stretch.
    std::vector<double> centres{start + 2 * half_width()};
    while (centres.size() <= watched_stretches) centres.push_back(stretch_ratio * centres.back());
    std::vector<std::vector<MeanIntegral>> means(components_.size());
    for (std::size_t j = 0; centres[j] < furthest_mean * step_; ++j) {
      const std::vector<MeanIntegral> found = integrate_mean(centres[j]);
      const auto is_finite = [](const MeanIntegral& mean) { return std::isfinite(mean.doubt()); };
      if (!std::ranges::all_of(found, is_finite)) break;
      for (std::size_t k = 0; k < found.size(); ++k) means[k].push_back(found[k]);
    }
    std::vector<std::vector<Estimate>> sums(means.size());
    std::ranges::transform(means, sums.begin(), sums_beyond);
    if (means.front().size() < 4 || std::ranges::any_of(sums, [](const auto& each) {
          return !std::isfinite(each.front().error);
        })) {
      return {};
    }
    add_hidden(centres, sums);

    std::vector<SingularEnd::Rung> found;
    std::size_t last = 0;
    for (std::size_t j = 0; j < sums.front().size(); ++j) {
      if (j > 0 && centres[j] - start > furthest_rung * step_) break;
      const auto is_better = [&](const auto& each) { return each[j].error < each[last].error / 2; };
      if (j > 0 && !std::ranges::any_of(sums, is_better)) continue;
      const double place = centres[last = j] - half_width();
      found.push_back({position_of(place), under_filter(place)});
      for (std::size_t k = 0; k < components_.size(); ++k) {
        Estimate& beyond = found.back().beyond[components_[k]];
        beyond = {beyond.value + sums[k][j].value, beyond.error + sums[k][j].error,
                  beyond.mass + sums[k][j].mass};
      }
    }
    return found;
  }

  std::size_t evaluations() const { return evaluations_; }

 private:
  double half_width() const { return step_ * static_cast<double>(weights_.size() - 1) / 2; }

  double position_of(double place) const {
    return std::copysign(std::pow(place, 1 / power_), end_);
  }

  const std::vector<double>& at(double place) {
    ++evaluations_;
    const double position = position_of(place);
    const double slope = std::abs(position) / (power_ * place);
    const std::vector<double>& all = probe_.values_at({position});
    values_.clear();
    for (const std::size_t k : components_) values_.push_back(slope * all[k]);
    return values_;
  }

  /// Over the stretch that starts there, by two rules in the logarithm of the distance.
  std::vector<MeanIntegral> integrate_mean(double start) {
    const auto by = [&](const Rule& rule) {
      std::vector<MeanIntegral> sums(components_.size());
      for (std::size_t node = 0; node < rule.nodes().size(); ++node) {
        const double centre = start * std::pow(stretch_ratio, rule.nodes()[node]);
        const double length = centre * std::log(stretch_ratio) * rule.weights()[node];
        const double rounding = double_epsilon * (8 + std::max(power_, 1.0) * centre / step_) / 4;
        for (std::size_t j = 0; j < weights_.size(); ++j) {
          const auto& values = at(centre - half_width() + static_cast<double>(j) * step_);
          for (std::size_t k = 0; k < sums.size(); ++k) {
            sums[k].value += length * weights_[j] * values[k];
            sums[k].square += length * weights_[j] * values[k] * values[k];
            sums[k].noise += length * weights_[j] * std::abs(values[k]) * rounding;
          }
        }
      }
      return sums;
    };
    std::vector<MeanIntegral> sums = by(fine_);
    const std::vector<MeanIntegral> rough = by(coarse_);
    for (std::size_t k = 0; k < sums.size(); ++k) {
      sums[k].error = 2 * std::abs(sums[k].value - rough[k].value);
      if (probe_.black_box() == nullptr || sums[k].square == 0) continue;
      // A jump adds its size times a radian, and moves the two rules a hundredth of it apart.
      const double height = std::sqrt(sums[k].square / start);
      sums[k].of_jumps = 300 * std::abs(1 - rough[k].square / sums[k].square) * height * step_;
    }
    return sums;
  }

  /// The formula's first sum, for every component.
  std::vector<Estimate> under_filter(double start) {
    std::vector<Estimate> sums(probe_.integrand().components(), {0, 0, 0});
    std::vector<double> rough(components_.size());
    double share = 1;
    for (std::size_t j = 0; j + 1 < weights_.size(); ++j) {
      share -= weights_[j];
      for (const Rule* rule : {&fine_, &coarse_}) {
        for (std::size_t node = 0; node < rule->nodes().size(); ++node) {
          const auto& values = at(start + (static_cast<double>(j) + rule->nodes()[node]) * step_);
          for (std::size_t k = 0; k < values.size(); ++k) {
            const double term = share * step_ * rule->weights()[node] * values[k];
            (rule == &fine_ ? sums[components_[k]].value : rough[k]) += term;
            sums[components_[k]].mass += std::abs(term) / 2;
          }
        }
      }
    }
    for (std::size_t k = 0; k < components_.size(); ++k) {
      Estimate& sum = sums[components_[k]];
      // A kernel places its last cell's end no better than to an ulp.
      const double slip = 2 * goal_.epsilon * (start + half_width()) / half_width();
      sum.error = 2 * std::abs(sum.value - rough[k]) + slip * sum.mass;
    }
    return sums;
  }

  /// Adds what the bounds say could lie between the samples, apart from the waves.
  void add_hidden(std::span<const double> centres, std::span<std::vector<Estimate>> sums) {
    for (std::size_t j = 0; j < watched_stretches; ++j) {
      const Interval side =
          between(position_of(centres[j] - half_width()), position_of(centres[j + 1]));
      const std::vector<Bound>& bounds = probe_.enclose({side}, {ir::bounds::any_phase});
      for (std::size_t k = 0; k < sums.size(); ++k) {
        const double hidden = bounds[components_[k]].roughness.size * side.width();
        // So far out, that is an overflow.
        if (std::isinf(hidden) && j >= sums[k].size()) continue;
        for (std::size_t i = 0; i <= j && i < sums[k].size(); ++i) sums[k][i].error += hidden;
      }
    }
  }

  Probe& probe_;
  const Goal& goal_;
  double end_;
  /// Those that must converge. The other members count these alone.
  std::vector<std::size_t> components_;
  const Rule fine_ = Rule::legendre(11);
  const Rule coarse_ = lobatto(8);
  double power_ = 1;
  double step_ = 0;
  std::vector<double> weights_;
  std::vector<double> values_;
  std::size_t evaluations_ = 0;
};

}  // namespace

std::shared_ptr<const SingularEnd> filter_waves(Probe& probe, const Goal& goal, double from,
                                                const SingularEnd& ladder) {
  if (ladder.erratic_at > furthest_wave) return nullptr;
  WavingTail tail(probe, goal, ladder.end);
  const double radian = tail.find_waves(ladder.erratic_at);
  const double start = tail.place_of(std::max(ladder.end > 0 ? from : -from, 0.0));
  if (radian == 0 || !tail.falls_to_zero(start + radian) || !tail.find_filter(radian, start)) {
    return nullptr;
  }
  std::vector<SingularEnd::Rung> rungs = tail.rungs(start);
  if (rungs.empty()) return nullptr;
  return std::make_shared<SingularEnd>(
      SingularEnd{ladder.end, std::move(rungs), ladder.evaluations + tail.evaluations()});
}

}  // namespace inlace::integration
