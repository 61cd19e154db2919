#include "solvers/integrate/survey/landscape.hpp"

#include <algorithm>
#include <array>
#include <deque>
#include <queue>

namespace inlace::integration {
namespace {

/// About 1e101, so that a cube is still a double.
constexpr double furthest_distance = 0x1p336;
/// As a part of a finite limit: nearer to it, a coordinate has hardly any digits.
constexpr double nearest_part = 0x1p-40;
constexpr std::size_t footholds_tried_per_axis = 128;
constexpr std::size_t further_footholds_per_axis = 48;
constexpr int most_stretches = 400;
/// In octaves: the steps of a profile where bounds say that there is mass, and where they are mute.
constexpr double usual_step = 2;
constexpr double blind_step = 8;
/// Finer steps are taken while the bounds are this far above both ends, as around a narrow peak.
constexpr double suspicious_rise = 8;
/// A peak stands this far above the troughs on both sides.
constexpr double prominence = 1;

}  // namespace

Landscape::Landscape(Probe& probe, std::size_t component) : probe_(probe), component_(component) {
  for (const Interval side : probe.box()) {
    if (!side.is_finite()) infinite_axes_.push_back(static_cast<int>(origins_.size()));
    const double origin = side.is_finite() ? 0 : finite_end_of(side);
    origins_.push_back(origin);
    reaches_.push_back({std::max(1 / furthest_distance, std::abs(origin) * nearest_part),
                        std::max(furthest_distance, std::abs(origin))});
  }
}

Point Landscape::Line::at(double octave) const {
  Point scaled = offsets;
  for (const int axis : axes) scaled[axis] *= std::exp2(octave);
  return scaled;
}

double Landscape::height_at(const Point& offsets) {
  Point point = offsets;
  for (const int axis : infinite_axes_) point[axis] += origins_[axis];
  const double value = probe_.values_at(point)[component_];
  double height = std::isfinite(value) ? std::log2(std::abs(value)) : NAN;
  for (const int axis : infinite_axes_) height += std::log2(std::abs(offsets[axis]));
  return height;
}

double Landscape::ceiling_in(Box offsets) {
  double octaves = 0;
  for (const int axis : infinite_axes_) {
    octaves += std::log2(offsets[axis].largest());
    offsets[axis] = {offsets[axis].low + origins_[axis], offsets[axis].high + origins_[axis]};
  }
  const Bound& bound = probe_.enclose(offsets, Orders(offsets.size(), 1))[component_];
  return std::log2(bound.range.largest()) + octaves;
}

double Landscape::ceiling_of(const Line& line, Interval octaves) {
  const Point inner = line.at(octaves.low);
  const Point outer = line.at(octaves.high);
  Box box = point_box(inner);
  for (const int axis : line.axes) box[axis] = between(inner[axis], outer[axis]);
  return ceiling_in(std::move(box));
}

Box Landscape::everywhere() const {
  Box offsets = probe_.box();
  for (const int axis : infinite_axes_) {
    const auto [nearest, furthest] = reaches_[axis];
    offsets[axis] = {std::isinf(offsets[axis].low) ? -furthest : nearest,
                     std::isinf(offsets[axis].high) ? furthest : -nearest};
  }
  return offsets;
}

std::optional<Landscape::Spot> Landscape::foothold() {
  return search(everywhere(), -infinity, footholds_tried_per_axis);
}

std::optional<Landscape::Spot> Landscape::foothold_at(int axis, Interval distances, double floor) {
  const double nearest = std::max(distances.low, reaches_[axis].low);
  const double furthest = std::min(distances.high, reaches_[axis].high);
  for (const double sign : {1.0, -1.0}) {
    Box slab = everywhere();
    if (nearest >= furthest || !slab[axis].holds(sign * furthest)) continue;
    slab[axis] = between(sign * nearest, sign * furthest);
    if (auto found = search(std::move(slab), floor, further_footholds_per_axis)) return found;
  }
  return {};
}

std::optional<Landscape::Spot> Landscape::search(Box first, double floor,
                                                 std::size_t tries_per_axis) {
  const Box& whole = probe_.box();
  const auto middle_of = [&](std::size_t axis, Interval side) {
    if (whole[axis].is_finite() || side.holds(0)) return side.middle();
    return std::copysign(std::sqrt(side.smallest()) * std::sqrt(side.largest()), side.low);
  };
  const auto halves_of = [&](std::size_t axis, Interval side) -> std::array<Interval, 2> {
    const double middle = middle_of(axis, side);
    const double gap = !whole[axis].is_finite() && side.holds(0) ? reaches_[axis].low : 0;
    return {{{side.low, middle - gap}, {middle + gap, side.high}}};
  };

  const Point skew = off_centre_of(Box(whole.size(), {0, 2}));
  std::deque<std::pair<Box, std::size_t>> pending{{std::move(first), 0}};
  for (std::size_t count = tries_per_axis * whole.size(); count-- > 0;) {
    if (pending.empty()) break;
    auto [box, axis] = std::move(pending.front());
    pending.pop_front();
    Point offsets = off_centre_of(box);
    for (const int k : infinite_axes_) {
      const double middle = box[k].holds(0) ? 1 : middle_of(k, box[k]);
      offsets[k] = std::clamp(middle * skew[k], box[k].low, box[k].high);
    }
    if (const double height = height_at(offsets); height > floor) {
      return Spot{std::move(offsets), height};
    }

    std::array<std::pair<double, Box>, 2> halves;
    const std::array sides = halves_of(axis, box[axis]);
    for (std::size_t k = 0; k < 2; ++k) {
      box[axis] = sides[k];
      halves[k] = {ceiling_in(box), box};
    }
    if (halves[0].first > halves[1].first) std::swap(halves[0], halves[1]);
    // Depth first towards the higher ceiling, and breadth first where there is none.
    for (auto& [ceiling, half] : halves) {
      if (ceiling <= floor) continue;
      pending.insert(std::isinf(ceiling) ? pending.end() : pending.begin(),
                     {std::move(half), (axis + 1) % whole.size()});
    }
  }
  return {};
}

/// Branch and bound: the stretch that could be highest is halved next.
Landscape::Profile Landscape::profile_of(const Line& line, double lowest_top, double negligible) {
  struct Stretch {
    double ceiling;
    Interval octaves;
    bool operator<(const Stretch& other) const { return ceiling < other.ceiling; }
  };
  Profile profile;
  double top = lowest_top;
  const auto look_at = [&](double octave) {
    top = std::fmax(top, profile[octave] = height_at(line.at(octave)));
  };
  std::priority_queue<Stretch> pending;
  const auto halve = [&](Interval octaves, double middle) {
    look_at(middle);
    for (const Interval half : {Interval{octaves.low, middle}, Interval{middle, octaves.high}}) {
      pending.push({ceiling_of(line, half), half});
    }
  };
  look_at(line.octaves.low);
  look_at(line.octaves.high);
  halve(line.octaves, std::clamp(0.0, line.octaves.low, line.octaves.high));
  for (int count = 0; count < most_stretches && !pending.empty();) {
    const auto [ceiling, octaves] = pending.top();
    pending.pop();
    if (ceiling < top + std::log2(negligible)) break;
    const double seen = std::fmax(profile[octaves.low], profile[octaves.high]);
    const bool is_resolved =
        std::isinf(ceiling) ? octaves.width() <= blind_step
                            : octaves.width() <= usual_step && !(ceiling > seen + suspicious_rise);
    if (is_resolved || octaves.width() < nearest_part) continue;
    halve(octaves, octaves.middle());
    ++count;
  }
  return profile;
}

double Landscape::narrowness_of(const Spot& peak) {
  constexpr double drop_at_the_edge = 8;
  if (std::ranges::any_of(infinite_axes_, [&](int axis) { return peak.offsets[axis] == 0; }))
    return 0;
  double halvings = 0;
  for (const int& axis : infinite_axes_) {
    const Line line{peak.offsets, {&axis, 1}};
    for (double width = 1; width > nearest_part; width /= 2, ++halvings) {
      const double beside = std::fmax(height_at(line.at(-width)), height_at(line.at(width)));
      if (beside > peak.height - drop_at_the_edge) break;
    }
  }
  return halvings;
}

/// A divergent integrand also falls, at a cliff where a part of it overflows.
bool Landscape::falls_away(const Line& line, double octave, double height, double step) {
  while (line.octaves.holds(octave += step)) {
    const double here = height_at(line.at(octave));
    if (!(here > height - prominence)) return !std::isinf(probe_.rounding()[component_]);
  }
  return false;
}

std::vector<Landscape::Spot> Landscape::peaks_along(std::span<const int> axes, const Spot& through,
                                                    double negligible) {
  std::vector<Line> lines{{through.offsets, axes, {-infinity, infinity}}};
  for (const int axis : axes) {
    const double octave = std::log2(std::abs(through.offsets[axis]));
    Interval& octaves = lines.front().octaves;
    octaves.low = std::clamp(std::log2(reaches_[axis].low) - octave, octaves.low, 0.0);
    octaves.high = std::clamp(std::log2(reaches_[axis].high) - octave, 0.0, octaves.high);
  }
  Line mirrored = lines.front();
  for (const int axis : axes) {
    if (probe_.box()[axis] == Interval{-infinity, infinity}) mirrored.offsets[axis] *= -1;
  }
  if (mirrored.offsets != through.offsets) lines.push_back(std::move(mirrored));

  std::vector<Spot> peaks;
  for (const Line& line : lines) {
    // Since the last peak: the lowest height, and the highest after that with its octave.
    double trough = infinity;
    std::pair<double, double> crest{0, -infinity};
    for (const auto& [octave, found] : profile_of(line, through.height, negligible)) {
      const double height = std::isnan(found) ? -infinity : found;
      const auto [at, top] = crest;
      const bool is_past = top > trough + prominence && height < top - prominence;
      if (is_past && falls_away(line, at, top, usual_step) &&
          falls_away(line, at, top, -usual_step)) {
        peaks.push_back({line.at(at), top});
      }
      if (is_past || height <= trough) trough = height;
      if (height == trough || height > top) crest = {octave, height};
    }
  }
  return peaks;
}

}  // namespace inlace::integration
