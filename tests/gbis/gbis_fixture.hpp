#pragma once

#include <gmock/gmock.h>

#include <algorithm>
#include <cmath>
#include <random>
#include <string>
#include <vector>

#include "inlace/gbis.hpp"
#include "reference.hpp"
#include "support/every_device.hpp"
#include "support/refusal.hpp"

namespace inlace::gbis {

constexpr double off = HUGE_VAL;

/// The same numbers with every standard library.
class Random {
 public:
  explicit Random(unsigned seed) : engine_(seed) {}

  double between(double low, double high) { return low + (high - low) * 0x1p-32 * engine_(); }
  Position within(const Position& sides) {
    return each(sides, [&](double side) { return between(-side / 2, side / 2); });
  }

 private:
  std::mt19937 engine_;
};

/// A rod that is twice as long as the cutoffs, with some tiny atoms and some as large as potassium.
inline Sample rod(unsigned seed) {
  Random random(seed);
  Sample sample;
  for (int k = 0; k < 131; ++k) {
    const double radius = k % 13 == 0 ? 2.75 : k % 7 == 0 ? 0.8 : random.between(1.2, 1.9);
    sample.add({random.between(-0.8, 0.8), radius, random.between(0.7, 0.96)},
               random.within({36, 10, 10}));
  }
  return sample;
}

/// A rod, with what chance would not put into it.
inline Sample awkward_rod(unsigned seed) {
  Sample sample = rod(seed);
  const Position potassium = sample.positions[13];
  const Atom tiny{0.3, 0.8, 0.85};
  for (const double distance : {0.0, 0.2, 1.0, 2.6}) {
    sample.add(tiny, potassium + Position{0.6, 0, 0.8} * distance);
  }
  sample.add({-0.4, 1.5, 0}, potassium + Position{0, 1.3, 0});
  // So many overlap here that their radii reach the cap.
  Random random(seed + 1);
  for (int k = 0; k < 24; ++k) {
    sample.add({random.between(-0.5, 0.5), 2.1, 0.95},
               Position{24, 0, 0} + random.within({3, 3, 3}));
  }
  return sample;
}

/// Those of docs/gbis.md: relative, but never to less than 10 kcal/mol or 1 kcal/mol/Å.
struct Tolerances {
  double energy, radius, force;
};
template <class T>
constexpr Tolerances tolerances =
    std::is_same_v<T, float> ? Tolerances{1e-5, 1e-4, 2e-4} : Tolerances{1e-9, 1e-9, 1e-9};

inline long double squared_size(long double x) { return x * x; }
inline long double squared_size(const Reference::Vector& v) { return norm2(v); }

template <class Record>
double rms_or_one(const std::vector<Record>& records) {
  long double sum = 0;
  for (const Record& record : records) sum += squared_size(record) / records.size();
  return std::max(1.0, static_cast<double>(std::sqrt(sum)));
}

/// For forces and for dE/da, which have the same unit.
template <class T, class Found, class Wanted>
void expect_forces(const View<Found>& view, const std::vector<Wanted>& wanted) {
  const std::vector<Found> found = view.to_host();
  ASSERT_EQ(found.size(), wanted.size());
  const double tolerance = tolerances<T>.force * rms_or_one(wanted);
  for (std::size_t k = 0; k < found.size(); ++k) {
    ASSERT_LE(std::sqrt(squared_size(found[k] - wanted[k])), tolerance) << "atom " << k;
  }
}

template <class T>
void expect_radii(const Plan<T>& plan, const Reference& wanted) {
  const std::vector<T> radii = plan.born_radii().to_host();
  ASSERT_EQ(radii.size(), wanted.radii.size());
  for (std::size_t k = 0; k < radii.size(); ++k) {
    ASSERT_NEAR(radii[k] / wanted.radii[k], 1, tolerances<T>.radius) << "atom " << k;
  }
}

template <class T>
void expect_energy(const Plan<T>& plan, const Reference& wanted) {
  const auto tolerance = [](long double energy) {
    return tolerances<T>.energy * std::max(10.0L, std::abs(energy));
  };
  const Energy energy = plan.energy();
  EXPECT_NEAR(energy.polar, wanted.polar, tolerance(wanted.polar));
  EXPECT_NEAR(energy.surface, wanted.surface, tolerance(wanted.surface));
  expect_forces<T>(plan.energy_derivatives(), wanted.derivatives);
  expect_forces<T>(plan.direct_forces(), wanted.direct_forces);
}

template <class T>
void expect_results(const Plan<T>& plan, const Reference& wanted) {
  expect_radii(plan, wanted);
  expect_energy(plan, wanted);
  expect_forces<T>(plan.forces(), wanted.forces);
}

class GbisFixture : public EveryDevice {
 protected:
  /// OpenCL on a processor takes a second or more per kernel, so it gets few variants of them.
  static bool compiles_slowly() { return GetParam() == "opencl" && !device().info().is_gpu; }

  template <class T = double>
  static Plan<T> plan_for(const Sample& sample, const Settings& settings = {}, bool fast = false) {
    return Plan<T>(sample.atoms, settings, {.device = device(), .fast = fast});
  }

  template <class T = double>
  static Plan<T> evaluated(const Sample& sample, const Settings& settings = {}, bool fast = false) {
    Plan<T> plan = plan_for<T>(sample, settings, fast);
    plan.evaluate(sample.positions);
    return plan;
  }
};

}  // namespace inlace::gbis
