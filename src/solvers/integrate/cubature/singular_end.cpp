#include "solvers/integrate/cubature/singular_end.hpp"

#include <algorithm>

namespace inlace::integration {
namespace {

constexpr double rung_ratio = 4;
/// The ladder goes at least this far, a factor of 3e38, before it believes that nothing will come.
constexpr std::size_t fewest_rungs = 64;
/// A call of a black box may take as long as its argument is large.
constexpr std::size_t fewest_rungs_of_black_box = 8;
/// Beyond this relative rounding error a value says little about a power.
constexpr double most_noise = 1e-5;
/// Rungs crowd towards an overflow, as of x^100 in x^100 exp(-x), to get all that lies before it.
constexpr double finest_rung_ratio = 1.04;
/// Where an overflow is no longer taken for a real edge, such as a Fermi function's.
constexpr std::size_t first_far_rung = 16;
/// As factors: how far a usable first rung is looked for, and how far it then keeps from the edge.
constexpr double furthest_start = 1e100;
constexpr double start_clearance = 1024;
constexpr int samples_after_a_zero = 12;
/// The bounds between two rungs are judged as if for a rule of this order.
const Orders ladder_orders{4};

/// The integrand times the distance, which is what is integrated over the distance's logarithm.
struct Sample {
  double position;
  double distance;
  std::vector<double> densities;
  bool overflows_float = false;
};

class Ladder {
 public:
  Ladder(Probe& probe, double from, double end, Precision precision)
      : probe_(probe),
        from_(from),
        end_(end),
        precision_(precision),
        peaks_(probe.integrand().components()) {
    double distance = is_infinite_ ? std::ldexp(8.0, std::ilogb(std::max(std::abs(from), 0.125)))
                                   : std::ldexp(0.5, std::ilogb(from - end));
    // Round numbers are often roots. Near any end but these, only they are exact.
    if (is_infinite_ || end == 0) distance *= 0.7236067977;
    if (is_infinite_) distance = clean_start_near(distance);
    const double nearest = 1024 * epsilon_of(Precision::f64) * (is_infinite_ ? 0 : std::abs(end));
    while (distance > std::max(nearest, tiniest) && distance < 1 / tiniest &&
           take(position_at(distance))) {
      distance = is_infinite_ ? next_outwards(distance) : distance / rung_ratio;
    }
    samples_.resize(samples_.size() - noisy_);
  }

  std::shared_ptr<const SingularEnd> sum() {
    if (samples_.size() < 3 && !is_zero_beyond_) return nullptr;
    std::vector<SingularEnd::Rung> rungs(samples_.size());
    std::vector<Estimate> beyond(peaks_.size());
    for (std::size_t k = 0; k < beyond.size(); ++k) beyond[k] = beyond_last(k);
    for (std::size_t rung = samples_.size(); rung-- > 0;) {
      if (rung + 1 < samples_.size()) add_stretch(rung, beyond);
      const Sample& sample = samples_[rung];
      rungs[rung] = {sample.position, beyond};
      // A kernel places the end, and its nodes near it, no better than to an ulp.
      const double slip = epsilon_of(precision_) * std::abs(sample.position) / sample.distance;
      for (std::size_t k = 0; k < beyond.size(); ++k) {
        rungs[rung].beyond[k].error += slip * std::abs(sample.densities[k]);
      }
    }
    const auto is_in_reach = [&](const Sample& sample) {
      return precision_ == Precision::f64 ||
             (!sample.overflows_float &&
              sample.distance > 1024 * epsilon_of(precision_) * std::abs(sample.position) &&
              Interval{1e-30, 1e30}.holds(sample.distance));
    };
    const auto reached = std::ranges::find_if_not(samples_, is_in_reach) - samples_.begin();
    rungs.resize(std::max<std::size_t>(reached, 1));
    return std::make_shared<SingularEnd>(
        SingularEnd{end_, std::move(rungs), samples_.size() + further_samples_, erratic_at()});
  }

 private:
  double position_at(double distance) const {
    return is_infinite_ ? std::copysign(distance, end_)
                        : end_ + std::copysign(distance, from_ - end_);
  }

  /// The caller's unit of length may be one at which the integrand has long overflowed, or is still
  /// all rounding, as exp(h f / k T) - 1 is at 1 Hz. The start then moves well clear of that.
  double clean_start_near(double distance) {
    const auto has_room = [&](double at) { return is_finite_at(position_at(2 * at), precision_); };
    const auto is_clean = [&](double at) {
      return at >= 2 * std::abs(from_) && has_room(at) &&
             is_finite_at(position_at(at), Precision::f64) &&
             !is_noisy(probe_.values_at({position_at(at)}));
    };
    if (is_clean(distance)) return distance;
    for (double factor = rung_ratio; factor < furthest_start; factor *= rung_ratio) {
      const double inner = distance / factor;
      const double outer = distance * factor;
      if (is_clean(inner)) {
        // Mere noise further out is that of a tail which is over, and which cells integrate better.
        return has_room(distance) ? distance
                                  : std::max(inner / start_clearance, 2 * std::abs(from_));
      }
      if (is_clean(outer) && is_clean(outer * start_clearance)) return outer * start_clearance;
    }
    return distance;
  }

  /// For the values of the probe's last point.
  bool is_noisy(std::span<const double> values) {
    const std::vector<double>& rounding = probe_.rounding();
    for (std::size_t k = 0; k < values.size(); ++k) {
      if (rounding[k] * epsilon_of(Precision::f64) > most_noise * std::abs(values[k])) return true;
    }
    return false;
  }

  double next_outwards(double distance) {
    // Once float has overflowed, the host goes on alone.
    const Precision precision = samples_.back().overflows_float ? Precision::f64 : precision_;
    double ratio = rung_ratio;
    while (ratio > finest_rung_ratio) {
      // Looking two steps ahead leaves several rungs near the edge, to show that it has faded.
      const bool has_room = is_finite_at(position_at(distance * ratio * ratio), precision);
      // So does a second faded rung before a divisor overflows, which leaves a zero.
      if (has_room &&
          (faded_ != 1 || !is_noisy(probe_.values_at({position_at(distance * ratio)})) ||
           samples_.size() < first_far_rung)) {
        return distance * ratio;
      }
      ratio = std::sqrt(ratio);
    }
    return distance * finest_rung_ratio;
  }

  bool is_finite_at(double position, Precision precision) {
    const auto is_finite = [](double value) { return std::isfinite(value); };
    return precision == Precision::f32
               ? std::ranges::all_of(probe_.float_values_at({position}), is_finite)
               : std::ranges::all_of(probe_.values_at({position}), is_finite);
  }

  /// False once the ladder is long enough.
  bool take(double position) {
    Sample sample{position, std::abs(is_infinite_ ? position : position - end_),
                  probe_.values_at({position})};
    const bool has_noise = is_noisy(sample.densities);
    bool is_zero = true;
    bool has_faded = true;
    for (std::size_t k = 0; k < peaks_.size(); ++k) {
      double& density = sample.densities[k];
      density *= sample.distance;
      if (!std::isfinite(density)) return false;
      is_zero &= density == 0;
      peaks_[k] = std::max(peaks_[k], std::abs(density));
      has_faded &= std::abs(density) < epsilon_of(Precision::f64) * peaks_[k];
    }
    // Before anything has been found, such a zero is a divisor about to overflow, and no end.
    const bool has_found = std::ranges::any_of(peaks_, [](double peak) { return peak > 0; });
    if (has_noise && is_zero && has_found && samples_.size() >= first_far_rung) return false;
    sample.overflows_float =
        is_infinite_ && precision_ == Precision::f32 && !is_finite_at(position, precision_);
    samples_.push_back(std::move(sample));
    is_zero_beyond_ =
        is_zero && std::ranges::all_of(bounds_between(position, end_), &Bound::is_zero);
    // One noisy value is only a root nearby.
    noisy_ = has_noise && !is_zero_beyond_ ? noisy_ + 1 : 0;
    faded_ = has_faded ? faded_ + 1 : 0;
    // Noise from the start may be of a tail that is already over, as in log(1 + exp(-100 x)).
    const std::size_t most_noisy = is_infinite_ && samples_.size() < noisy_ + 3 ? 8 : 2;
    const std::size_t fewest =
        probe_.black_box() != nullptr ? fewest_rungs_of_black_box : fewest_rungs;
    return !is_zero_beyond_ && noisy_ < most_noisy &&
           (faded_ < 3 || samples_.size() < fewest || may_rise_again());
  }

  /// Bounds that are infinite are only loose, as a rule.
  bool may_rise_again() {
    const Sample& last = samples_.back();
    const std::vector<Bound>& bounds = bounds_between(last.position, end_);
    for (std::size_t k = 0; k < bounds.size(); ++k) {
      const double most = bounds[k].range.largest() * last.distance;
      if (is_infinite_ && std::isfinite(most) && most > 1e3 * std::abs(last.densities[k]))
        return true;
    }
    return false;
  }

  const std::vector<Bound>& bounds_between(double a, double b) {
    return probe_.enclose({between(a, b).widened(-8)}, ladder_orders);
  }

  double size(std::size_t rung, std::size_t k) const {
    return std::abs(samples_[rung].densities[k]);
  }
  double step(std::size_t rung) const {
    return std::abs(std::log(samples_[rung + 1].distance / samples_[rung].distance));
  }
  /// The power by which the density falls up to the next rung. It is NaN at a change of sign.
  double power(std::size_t rung, std::size_t k) const {
    return std::log(samples_[rung].densities[k] / samples_[rung + 1].densities[k]) / step(rung);
  }

  double erratic_at() const {
    std::vector<int> turns(peaks_.size());
    for (std::size_t rung = 0; is_infinite_ && rung + 3 < samples_.size(); ++rung) {
      for (std::size_t k = 0; k < turns.size(); ++k) {
        const auto fall = [&](std::size_t j) {
          return std::log(size(j, k) / size(j + 1, k)) / step(j);
        };
        const double before = fall(rung + 1) - fall(rung);
        const double after = fall(rung + 2) - fall(rung + 1);
        const bool has_turned =
            before * after < 0 && std::min(std::abs(before), std::abs(after)) > 10 * most_noise;
        if (has_turned && ++turns[k] == 3) return samples_[rung].distance;
      }
    }
    // A phase that grows fast ends the ladder by its rounding, before it has turned so often.
    const bool is_cut_short = is_infinite_ && noisy_ > 0 && faded_ == 0 && samples_.size() >= 3;
    return is_cut_short ? samples_[samples_.size() - 3].distance : 0;
  }

  Estimate beyond_last(std::size_t k) const {
    if (is_zero_beyond_) return {0, 0, 0};
    const std::size_t last = samples_.size() - 1;
    const double latest = std::max(size(last, k), size(last - 1, k));
    if (latest <= epsilon_of(Precision::f64) * peaks_[k]) return {0, latest, 0};
    const double recent = std::max(latest, size(last - 2, k));
    const double before = power(last - 2, k);
    const double now = power(last - 1, k);
    constexpr double weakest = 1e-6;
    if (before < weakest && now < weakest) return {0, infinity, 0};
    // To first order, a drifting power changes the integral by this fraction. 1 / (x log x) has 1.
    const double drift = std::abs(now - before) / (step(last - 1) * now * now);
    if (before > weakest && now > weakest && drift < 0.9) {
      const double value = samples_[last].densities[k] / now;
      return {value, 4 * drift * std::abs(value), std::abs(value)};
    }
    // An oscillation has no power, but may have died down.
    const bool is_erratic = !(std::abs(now - before) < 0.01);
    return {0, is_erratic && recent < 1e-3 * peaks_[k] ? 10 * recent : infinity, 0};
  }

  void add_stretch(std::size_t rung, std::vector<Estimate>& beyond) {
    std::vector<double> hidden(beyond.size());
    add_hidden(between(samples_[rung].position, samples_[rung + 1].position), 4,
               samples_[rung + 1].overflows_float, hidden);
    const std::vector<double> sampled = sample_after_zero(rung, hidden);
    for (std::size_t k = 0; k < beyond.size(); ++k) {
      const double first = samples_[rung].densities[k];
      const double most = step(rung) * std::max(size(rung, k), size(rung + 1, k));
      const double fall = power(rung, k) * step(rung);
      double value = 0;
      double error = 2 * most;
      if (std::isfinite(fall)) {
        value = first * step(rung) * (fall == 0 ? 1 : -std::expm1(-fall) / fall);
        // The power's change from either neighbour bends the logarithm. That costs a twelfth of it.
        double bend = samples_.size() < 3 ? infinity : 0;
        if (rung > 0) bend += std::abs(power(rung - 1, k) - power(rung, k));
        if (rung + 2 < samples_.size()) bend += std::abs(power(rung + 1, k) - power(rung, k));
        error = std::min(error, most * step(rung) * bend / 2);
      }
      beyond[k].value += value;
      beyond[k].mass += std::abs(value);
      beyond[k].error += error + sampled[k] + (std::isinf(hidden[k]) ? 2 * most : hidden[k]);
    }
  }

  /// A rung may have met a gap of a function that is switched on and off. Where bounds cannot tell,
  /// further samples must.
  std::vector<double> sample_after_zero(std::size_t rung, std::span<const double> hidden) {
    std::vector<double> most(hidden.size());
    const Sample& first = samples_[rung];
    if (std::ranges::count(first.densities, 0.0) == 0) return most;
    if (std::ranges::count(hidden, infinity) == 0 &&
        std::ranges::none_of(bounds_between(first.position, samples_[rung + 1].position),
                             &Bound::is_opaque)) {
      return most;
    }
    const double ratio = samples_[rung + 1].distance / first.distance;
    for (int part = 0; part < samples_after_a_zero; ++part, ++further_samples_) {
      const double distance = first.distance * std::pow(ratio, (part + 0.5) / samples_after_a_zero);
      const std::vector<double>& values = probe_.values_at({position_at(distance)});
      for (std::size_t k = 0; k < most.size(); ++k) {
        const double mass = std::abs(values[k]) * distance * step(rung);
        if (first.densities[k] == 0 && std::isfinite(mass)) most[k] = std::max(most[k], mass);
      }
    }
    return most;
  }

  /// Bounds that are infinite may only be loose, so they are tried again on halves. So is any
  /// roughness where no cell could go to disprove it.
  void add_hidden(Interval stretch, int halvings, bool is_out_of_reach,
                  std::vector<double>& hidden) {
    const std::vector<Bound>& bounds = bounds_between(stretch.low, stretch.high);
    const auto may_be_loose = [&](const Bound& bound) {
      return bound.is_singular || (is_out_of_reach && bound.roughness.size > 0);
    };
    if (halvings > 0 && std::ranges::any_of(bounds, may_be_loose)) {
      add_hidden({stretch.low, stretch.middle()}, halvings - 1, is_out_of_reach, hidden);
      add_hidden({stretch.middle(), stretch.high}, halvings - 1, is_out_of_reach, hidden);
      return;
    }
    for (std::size_t k = 0; k < hidden.size(); ++k) {
      hidden[k] += bounds[k].roughness.size * stretch.width();
    }
  }

  Probe& probe_;
  double from_;
  double end_;
  Precision precision_;
  bool is_infinite_ = std::isinf(end_);
  std::vector<Sample> samples_;
  std::vector<double> peaks_;
  /// How many of the last samples are so.
  std::size_t noisy_ = 0;
  std::size_t faded_ = 0;
  std::size_t further_samples_ = 0;
  bool is_zero_beyond_ = false;
};

}  // namespace

std::shared_ptr<const SingularEnd> SingularEnd::climb(Probe& probe, double from, double end,
                                                      Precision precision) {
  return Ladder(probe, from, end, precision).sum();
}

}  // namespace inlace::integration
