#pragma once

#include <functional>
#include <vector>

#include "inlace/math.hpp"
#include "spatial/lattice.hpp"

namespace inlace::runtime {

using Position = std::vector<math::Real>;

/// The numbers of a lattice that nearest_image() reads at run time.
std::vector<double> scalars_of(const spatial::Lattice& lattice);

struct Image {
  Position position;
  /// From there to the other point. Unlike the difference of the two, it rounds alike from both
  /// ends of a pair.
  Position offset;
};

/// In a recording: the image of `other` that is nearest to `own`, if that is within `radius`, and
/// else any. `scalar(k)` is number k of scalars_of().
Image nearest_image(const spatial::Lattice& lattice, const Position& own, const Position& other,
                    double radius, const std::function<math::Real(std::size_t)>& scalar);

}  // namespace inlace::runtime
