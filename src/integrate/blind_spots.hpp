#pragma once

#include <cstdint>
#include <optional>
#include <random>
#include <vector>

#include "integrate/goal.hpp"
#include "integrate/probe.hpp"

namespace inlace::integration {

/// The spread among samples says nothing of places that no sample has met. Two looks on the host
/// do. Random descents through halved boxes follow the roughness of the bounds, to peaks, jumps and
/// poles; each box stands for as many like it as the descent passed over, as in Knuth's estimate of
/// the size of a tree. And evenly spread points show what a map has turned away from.
class BlindSpots {
 public:
  /// Descents end at what is negligible beside the tolerances.
  BlindSpots(Probe& probe, std::vector<double> tolerances, std::uint64_t seed);

  struct Unseen {
    double in_features = 0;
    double in_background = 0;
    /// In the unit cube: where the descents ended that found most.
    std::vector<Box> places;
  };

  /// How much of one component this many samples under the map may have missed.
  Unseen unseen(std::size_t component, const VegasMap& map, double samples) const;

  /// A point around which the mass does not fall with the scale, if one was met.
  const std::optional<Point>& divergence() const { return divergence_; }

 private:
  struct Stage {
    /// In the unit cube.
    Box box;
    /// How many boxes it stands for.
    double multiplicity;
    /// For each component: the mass in all of those, and whether that bounds the later stages too.
    std::vector<double> masses;
    std::vector<bool> is_bounded;
  };
  using Descent = std::vector<Stage>;

  Descent descend(bool seeks_poles);
  double interest_of(const std::vector<Bound>& bounds, double volume, int& axis) const;
  Stage stage_at(const Box& box, double multiplicity, const std::vector<Bound>& bounds);
  void check_growth(const Descent& descent, const Box& last);

  Probe& probe_;
  std::vector<double> tolerances_;
  std::mt19937_64 random_;
  std::vector<Descent> descents_;
  /// In the unit cube, with the size of each component times the box's volume.
  std::vector<std::pair<Point, std::vector<double>>> even_points_;
  std::optional<Point> divergence_;
};

}  // namespace inlace::integration
