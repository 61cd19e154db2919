#pragma once

#include <cstddef>
#include <map>
#include <optional>
#include <span>
#include <vector>

#include "solvers/integrate/survey/probe.hpp"

namespace inlace::integration {

/// One component of an integrand with infinite ranges, as its mass per octave of the distance along
/// each of them. A change of units shifts that picture and leaves its shape.
class Landscape {
 public:
  struct Spot {
    /// From the finite limit, or from 0, along an infinite axis. Along another, the coordinate.
    Point offsets;
    /// The binary logarithm of the mass per octave. It is NaN where the integrand is not finite.
    double height;
  };

  /// The probe's integrand keeps its infinities. It must outlive this.
  Landscape(Probe& probe, std::size_t component);

  const std::vector<int>& infinite_axes() const { return infinite_axes_; }

  /// Some place where the integrand is finite and not zero, found by following the bounds.
  std::optional<Spot> foothold();
  /// Likewise, but higher than `floor`, and at one of these distances along the axis.
  std::optional<Spot> foothold_at(int axis, Interval distances, double floor);

  /// The peaks that are met by scaling the offsets along these axes, or their mirror images, alike.
  /// It does not look for those below a `negligible` share of the highest.
  std::vector<Spot> peaks_along(std::span<const int> axes, const Spot& through, double negligible);
  /// By how much a peak's height overstates its mass, for being less than an octave wide.
  double narrowness_of(const Spot& peak);

 private:
  /// Its points have the offsets along `axes` multiplied by 2 to a power within `octaves`.
  struct Line {
    Point at(double octave) const;

    Point offsets;
    std::span<const int> axes;
    Interval octaves;
  };
  /// Heights by the octave.
  using Profile = std::map<double, double>;

  /// As offsets.
  Box everywhere() const;
  std::optional<Spot> search(Box first, double floor, std::size_t tries_per_axis);
  double height_at(const Point& offsets);
  /// The height that the bounds allow.
  double ceiling_in(Box offsets);
  double ceiling_of(const Line& line, Interval octaves);
  Profile profile_of(const Line& line, double lowest_top, double negligible);
  bool falls_away(const Line& line, double octave, double height, double step);

  Probe& probe_;
  std::size_t component_;
  std::vector<int> infinite_axes_;
  // For each axis.
  Point origins_;
  /// The distances that are looked at.
  Box reaches_;
};

}  // namespace inlace::integration
