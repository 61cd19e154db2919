#include "solvers/gbis/gbn2.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "inlace/rule.hpp"

namespace inlace::gbis {
namespace {

struct ElementParameters {
  int atomic_number;
  Gbn2Parameters in_general, in_nucleic_acids;
};

// Nguyen, Roe and Simmerling, J. Chem. Theory Comput. 9, 2020 (2013); for nucleic acids Nguyen,
// Pérez, Bermeo and Simmerling, 11, 3714 (2015). The digits, and the figures for phosphorus
// elsewhere and for sulphur there, are those with which sander runs.
// clang-format off
const std::array<ElementParameters, 6> by_element{{
  {1,  {1.425952,  {0.788440, 0.798699, 0.437334}}, {1.696538,  {0.537050, 0.362861, 0.116704}}},
  {6,  {1.058554,  {0.733756, 0.506378, 0.205844}}, {1.268902,  {0.331670, 0.196842, 0.093422}}},
  {7,  {0.733599,  {0.503364, 0.316828, 0.192915}}, {1.4259728, {0.686311, 0.463189, 0.138722}}},
  {8,  {1.061039,  {0.867814, 0.876635, 0.387882}}, {0.1840098, {0.606344, 0.463006, 0.142262}}},
  {15, {0.5,       {0.418365, 0.290054, 0.1064245}},{1.5450597, {0.418365, 0.290054, 0.1064245}}},
  {16, {-0.703469, {0.867814, 0.876635, 0.387882}}, {0.5,       {0.606344, 0.463006, 0.142262}}}}};
// clang-format on
const Gbn2Parameters of_other_elements{0.5, {1, 0.8, 4.851}};
constexpr double neck_scale = 0.826836;

constexpr int neck_radii = 21;
constexpr double neck_radius_step = (greatest_neck_radius - least_neck_radius) / (neck_radii - 1);
/// Added before rounding down. A radius half way goes up in either precision.
constexpr double to_nearest = 0.5001;
constexpr double water_radius = 1.4;

/// The integral of 1 / (4 pi t^4) over the neck, t being the distance from the first atom's centre.
/// With a water that touches both atoms, the neck is what the three leave of the triangle of their
/// centres, turned about the atoms' axis. The atoms do not overlap.
double integrate_neck(double distance, double first, double second) {
  const double to_water = first + water_radius;
  const double second_to_water = second + water_radius;
  const double water_x =
      (to_water * to_water + distance * distance - second_to_water * second_to_water) /
      (2 * distance);
  // Angles are from the axis, as the first atom sees them.
  const double water = std::acos(water_x / to_water);
  const double share = second / second_to_water;
  const double contact =
      std::atan2(share * to_water * std::sin(water), std::lerp(distance, water_x, share));

  // 1 / t where a ray enters a ball, or leaves it.
  const auto meets = [](double angle, double centre, double radius, double sign) {
    const double along = centre * std::cos(angle);
    const double squared = std::max(along * along - centre * centre + radius * radius, 0.0);
    return 1 / (along + sign * std::sqrt(squared));
  };
  // The nodes crowd at `from`, where a ray may graze the water.
  const auto over = [](double from, double to, const auto& along_ray) {
    static const Rule rule = Rule::legendre(24);
    double sum = 0;
    for (std::size_t k = 0; k < rule.nodes().size(); ++k) {
      const double root = rule.nodes()[k];
      const double angle = std::lerp(from, to, root * root);
      sum += rule.weights()[k] * root * std::sin(angle) * along_ray(angle);
    }
    return sum * std::abs(to - from);
  };
  const auto up_to_second = [&](double angle) {
    return 1 / first - meets(angle, distance, second, -1);
  };
  const auto in_water = [&](double angle, double sign) {
    return meets(angle - water, to_water, water_radius, sign);
  };
  // Rays to the second atom that end near the contact have passed through the water.
  const double grazing = water - std::asin(water_radius / to_water);
  return over(contact, 0, up_to_second) -
         over(grazing, contact,
              [&](double angle) { return in_water(angle, -1) - in_water(angle, 1); }) +
         over(contact, water, [&](double angle) { return 1 / first - in_water(angle, -1); });
}

/// It gives the paper's tables to their six digits, but for three of the 441 distances.
math::Vec<double, 2> find_peak(double first, double second) {
  constexpr double step = 1e-4;
  double distance = first + second + 0.3;
  double height = 0;
  // Newton's method for the slope.
  for (int turn = 0; turn < 6; ++turn) {
    height = integrate_neck(distance, first, second);
    const double before = integrate_neck(distance - step, first, second);
    const double after = integrate_neck(distance + step, first, second);
    distance -= step / 2 * (after - before) / (after - 2 * height + before);
  }
  return {distance, height};
}

}  // namespace

Gbn2Parameters gbn2_parameters(const AtomType& type) {
  const auto* found =
      std::ranges::find(by_element, type.atomic_number, &ElementParameters::atomic_number);
  if (found == by_element.end()) return of_other_elements;
  return type.is_nucleic ? found->in_nucleic_acids : found->in_general;
}

std::vector<math::Vec<double, 2>> neck_peaks(std::span<const double> radii) {
  std::set<int> steps;
  for (const double radius : radii) {
    steps.insert(static_cast<int>((radius - least_neck_radius) / neck_radius_step + to_nearest));
  }
  std::vector<math::Vec<double, 2>> peaks(std::size_t{neck_radii} * neck_radii);
  for (const int i : steps) {
    for (const int j : steps) {
      peaks[i * neck_radii + j] = find_peak(least_neck_radius + i * neck_radius_step,
                                            least_neck_radius + j * neck_radius_step);
    }
  }
  return peaks;
}

math::Int neck_place(math::Real screened, math::Real screening) {
  const auto steps = [](math::Real p) {
    return math::Int((p + (gbn2_offset - least_neck_radius)) / neck_radius_step + to_nearest);
  };
  return steps(screened) * neck_radii + steps(screening);
}

math::Bool has_neck(math::Real r2, math::Real p_i, math::Real p_j) {
  return r2 < square(p_i + p_j + (2 * gbn2_offset + widest_neck));
}

/// The paper's fit about the peak. Atoms at the same position exert no force on each other.
Radial neck_integral(math::Real r2, const math::Vec<math::Real, 2>& peak) {
  const math::Real inverse_r = rsqrt(max(r2, 1e-24));
  const math::Real offset = r2 * inverse_r - peak[0];
  const math::Real fourth = square(square(offset));
  const math::Real share = 1 / (1 + square(offset) * (1 + 0.3 * fourth));
  const math::Real value = neck_scale * peak[1] * share;
  return {value, -value * share * offset * (2 + 1.8 * fourth) * inverse_r};
}

}  // namespace inlace::gbis
