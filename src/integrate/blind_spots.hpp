#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "inlace/dynamic_integration.hpp"
#include "integrate/descent.hpp"

namespace inlace::integration {

/// The spread among samples says nothing of places that no sample has met. Two looks on the host
/// do: descents find features, and evenly spread points show what a map has turned away from.
class BlindSpots {
 public:
  /// It takes both looks, on all threads, for samples that follow the map.
  BlindSpots(Probe& probe, std::span<const double> tolerances, std::uint64_t seed,
             const VegasMap& map);

  /// For when the samples follow another map.
  void weigh(const VegasMap& map);

  struct Unseen {
    double in_features = 0;
    double in_background = 0;
    /// In the unit cube: where the descents ended that found most.
    std::vector<Box> places;

    double total() const { return in_features + in_background; }
  };

  /// How much of one component this many samples may have missed.
  Unseen unseen(std::size_t component, double samples) const;

  /// A point around which the mass does not fall with the scale, if one was met.
  std::optional<Point> divergence() const;

 private:
  struct Feature {
    Descent descent;
    /// For each stage: that a sample falls into one of the boxes that it stands for.
    std::vector<double> probabilities;
  };
  struct EvenPoint {
    /// In the unit cube.
    Point place;
    /// Of each component, times the volume.
    std::vector<double> sizes;
    double density;
  };

  std::vector<Feature> features_;
  /// By rising density.
  std::vector<EvenPoint> even_points_;
};

}  // namespace inlace::integration
