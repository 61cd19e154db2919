#include "runtime/images.hpp"

#include <cmath>

namespace inlace::runtime {
namespace {

using math::Real;

Real inner_product(const Position& a, const Position& b) {
  Real sum = a[0] * b[0];
  for (std::size_t k = 1; k < a.size(); ++k) sum += a[k] * b[k];
  return sum;
}

void shift(Image& image, std::size_t k, Real times, Real length) {
  image.position[k] += times * length;
  // Whether a product is fused depends on what else a job reads, and what counts must not.
  image.offset[k] = fma(times, -length, image.offset[k]);
}

/// The lattice's vectors, and those whose product with an offset counts its steps along them.
struct Basis {
  std::vector<Position> vectors;
  std::vector<Position> duals;
};

/// In a reduced lattice, the nearest image is at most one step along each vector from the rounded
/// one. Gives those steps.
Position best_steps(const Basis& basis, const Position& offset) {
  const std::size_t count = basis.vectors.size();
  Position products;
  for (const Position& vector : basis.vectors) products.push_back(inner_product(offset, vector));
  Position best(count, 0.0);
  Real best_gain = 0;
  // Digits 0, 1 and 2 stand for -1, 0 and 1, and the upper half has one of each opposite pair.
  const int all = count == 1 ? 3 : count == 2 ? 9 : 27;
  for (int code = all / 2 + 1; code < all; ++code) {
    std::vector<double> steps;
    Position move(offset.size(), 0.0);
    Real along = -0.0;
    for (int k = 0, digits = code; k < std::ssize(products); ++k, digits /= 3) {
      const double step = steps.emplace_back(digits % 3 - 1);
      if (step == 0) continue;
      along += step * products[k];
      for (std::size_t c = 0; c < move.size(); ++c) move[c] += step * basis.vectors[k][c];
    }
    const Real gain = fabs(along) - inner_product(move, move) / 2;
    const Real sign = select(along > 0, 1.0, -1.0);
    for (std::size_t k = 0; k < count; ++k) {
      best[k] = select(gain > best_gain, steps[k] == 0 ? Real(0) : steps[k] * sign, best[k]);
    }
    best_gain = select(gain > best_gain, gain, best_gain);
  }
  return best;
}

}  // namespace

std::vector<double> scalars_of(const spatial::Lattice& lattice) {
  if (!lattice.is_oblique()) return lattice.sides();
  const std::size_t dimensions = lattice.sides().size();
  std::vector<double> scalars;
  for (std::size_t k = 0; k < lattice.vectors().size(); ++k) {
    const auto& vector = lattice.vectors()[k];
    const auto& axis = lattice.frame()[k];
    for (std::size_t c = 0; c < dimensions; ++c) {
      scalars.insert(scalars.end(), {vector[c], axis[c] / spatial::dot(vector, axis)});
    }
  }
  return scalars;
}

Image nearest_image(const spatial::Lattice& lattice, const Position& own, const Position& other,
                    double radius, const std::function<Real(std::size_t)>& scalar) {
  Image image{other};
  for (std::size_t k = 0; k < own.size(); ++k) image.offset.push_back(own[k] - other[k]);
  if (!lattice.is_oblique()) {
    for (std::size_t k = 0; k < own.size(); ++k) {
      if (std::isinf(lattice.sides()[k])) continue;
      shift(image, k, rint(image.offset[k] * (1 / scalar(k))), scalar(k));
    }
    return image;
  }

  const std::size_t count = lattice.vectors().size();
  Basis basis{std::vector<Position>(count), std::vector<Position>(count)};
  for (std::size_t k = 0; k < count * own.size(); ++k) {
    basis.vectors[k / own.size()].push_back(scalar(2 * k));
    basis.duals[k / own.size()].push_back(scalar(2 * k + 1));
  }
  const auto step_along = [&](std::size_t k, Real times) {
    for (std::size_t c = 0; c < own.size(); ++c) {
      if (lattice.vectors()[k][c] != 0) shift(image, c, times, basis.vectors[k][c]);
    }
  };
  for (std::size_t k = count; k-- > 0;) {
    Real steps = -0.0;
    for (std::size_t c = 0; c < own.size(); ++c) {
      if (lattice.frame()[k][c] != 0) steps += image.offset[c] * basis.duals[k][c];
    }
    step_along(k, rint(steps));
  }
  if (radius <= lattice.rounding_radius()) return image;
  const Position steps = best_steps(basis, image.offset);
  for (std::size_t k = 0; k < count; ++k) step_along(k, steps[k]);
  return image;
}

}  // namespace inlace::runtime
