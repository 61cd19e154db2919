#include "spatial/lattice.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "inlace/error.hpp"

namespace inlace::spatial {
namespace {

using Vector = Lattice::Vector;

double length(const Vector& a) { return std::hypot(a[0], a[1], a[2]); }

Vector minus(const Vector& a, double times, const Vector& b) {
  return {a[0] - times * b[0], a[1] - times * b[1], a[2] - times * b[2]};
}

/// What is left of it at right angles to these orthonormal axes.
Vector rejection(Vector a, std::span<const Vector> axes) {
  for (const Vector& axis : axes) a = minus(a, dot(a, axis), axis);
  return a;
}

bool is_diagonal(std::span<const double> matrix, std::size_t size) {
  for (std::size_t k = 0; k < matrix.size(); ++k) {
    if (k % (size + 1) != 0 && matrix[k] != 0) return false;
  }
  return true;
}

}  // namespace

Lattice::Lattice(std::span<const double> box, std::size_t dimensions)
    : sides_(dimensions, HUGE_VAL) {
  if (box.size() == dimensions) {
    sides_.assign(box.begin(), box.end());
  } else if (box.size() == 1) {
    sides_.assign(dimensions, box[0]);
  } else if (box.size() == dimensions * dimensions && is_diagonal(box, dimensions)) {
    for (std::size_t k = 0; k < dimensions; ++k) sides_[k] = std::abs(box[k * dimensions + k]);
  } else if (box.size() == dimensions * dimensions && dimensions <= 3) {
    for (std::size_t k = 0; k < dimensions; ++k) {
      const std::span row = box.subspan(k * dimensions, dimensions);
      if (std::ranges::any_of(row, [](double x) { return std::isnan(x); })) {
        throw InputError(fmt::format("a cell vector of the box is ({})", fmt::join(row, ", ")));
      }
      if (std::ranges::any_of(row, [](double x) { return std::isinf(x); })) continue;
      std::ranges::copy(row, vectors_.emplace_back().begin());
    }
    find_frame();
    reduce();
  } else if (!box.empty()) {
    throw InputError(fmt::format(
        "the box has {} sides and the positions have {} coordinates; in 2-D and 3-D it may also "
        "be a square matrix of cell vectors",
        box.size(), dimensions));
  }
  for (const double side : sides_) {
    if (side > 0) continue;
    throw InputError(fmt::format(
        "a side of the box is {}, and must be positive, or inf for an open axis", side));
  }
}

/// Minkowski's reduction, by the greedy method of Nguyen and Stehlé 2009.
void Lattice::reduce() {
  for (bool has_shortened = true; has_shortened;) {
    has_shortened = false;
    std::ranges::stable_sort(vectors_, {}, length);
    find_frame();
    for (std::size_t k = 1; k < vectors_.size() && !has_shortened; ++k) {
      const auto rounded = [&](const Vector& a, std::size_t along, double further) {
        const double times = dot(a, frame_[along]) / dot(vectors_[along], frame_[along]);
        return minus(a, std::rint(times) + further, vectors_[along]);
      };
      const Vector longer = vectors_[k];
      for (const double further : {0, -1, 1}) {
        const Vector other = rounded(k == 2 ? rounded(longer, 1, further) : longer, 0, 0);
        // Rounding must not make a tie go round for ever.
        if (length(other) >= (1 - 1e-12) * length(vectors_[k])) continue;
        vectors_[k] = other;
        has_shortened = true;
      }
    }
  }
}

void Lattice::find_frame() {
  for (std::size_t k = 0; k < frame_.size(); ++k) {
    const std::span earlier(frame_.data(), k);
    Vector axis{};
    if (k < vectors_.size()) {
      axis = rejection(rejection(vectors_[k], earlier), earlier);
      if (!(length(axis) > 1e-10 * length(vectors_[k]))) {
        throw InputError(
            "the cell vectors of the box enclose no volume; for an open axis, give a row with inf");
      }
    } else {
      // Points in a plane keep their third coordinate of zero.
      for (std::size_t along = 0; along < std::max(sides_.size(), k + 1); ++along) {
        Vector unit{};
        unit[along] = 1;
        const Vector rest = rejection(unit, earlier);
        if (length(rest) > length(axis)) axis = rest;
      }
    }
    frame_[k] = minus({}, -1 / length(axis), axis);
  }
}

std::array<Vector, 3> Lattice::cell() const {
  std::array<Vector, 3> cell{};
  for (std::size_t k = 0; k < std::min(sides_.size(), cell.size()); ++k) {
    if (std::isfinite(sides_[k])) cell[k][k] = sides_[k];
    for (std::size_t axis = 0; axis <= k && k < vectors_.size(); ++axis) {
      cell[k][axis] = dot(vectors_[k], frame_[axis]);
    }
  }
  return cell;
}

double Lattice::shortest() const {
  return is_oblique() ? length(vectors_.front()) : std::ranges::min(sides_);
}

double Lattice::longest() const {
  double longest = 0;
  for (const Vector& vector : cell()) longest = std::max(longest, length(vector));
  return longest;
}

double Lattice::rounding_radius() const {
  double radius = HUGE_VAL;
  for (std::size_t k = 0; k < vectors_.size(); ++k) {
    radius = std::min(radius, dot(vectors_[k], frame_[k]) / 2);
  }
  return radius;
}

}  // namespace inlace::spatial
