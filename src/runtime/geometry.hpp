#pragma once

#include <cmath>
#include <optional>
#include <span>
#include <vector>

#include "inlace/dynamic.hpp"
#include "spatial/lattice.hpp"

namespace inlace::runtime {

/// A cutoff, and where its positions are among the arguments.
class Geometry {
 public:
  struct Coordinate {
    std::size_t argument;
    std::size_t component;

    bool operator==(const Coordinate&) const = default;
  };

  /// Throws InputError.
  Geometry(const Cutoff& cutoff, const dynamic::Definition& definition,
           std::span<const dynamic::Argument> arguments, Precision precision);

  /// What a function gives for one pair, and whether that pair counts.
  struct Pair {
    std::vector<dynamic::Values> terms;
    math::Bool counts;
  };

  /// In a recording: moves the column's position to its nearest image, calls the function if there
  /// is one, and tests the radius. This test alone decides what counts; neighbour lists only save
  /// time.
  Pair record(std::vector<dynamic::Values>& arguments,
              const dynamic::Function& function = {}) const;

  /// The radius and the box, as the scalars that record() refers to.
  std::vector<double> scalars() const;

  const Cutoff& cutoff() const { return cutoff_; }
  const spatial::Lattice& lattice() const { return lattice_; }
  /// The argument with a radius for each row (side 0) or each column.
  std::optional<std::size_t> radii(std::size_t side) const {
    return side == 0 ? cutoff_.row_radius : cutoff_.column_radius;
  }
  bool has_radii() const { return radii(0) || radii(1); }
  /// Whether it leaves out any pairs, and is not a box alone.
  bool has_reach() const { return has_radii() || std::isfinite(cutoff_.radius); }
  double skin() const { return cutoff_.skin.value_or(has_radii() ? 0 : cutoff_.radius / 16); }
  /// Distances are compared as squares, which overflow above this and vanish below its inverse.
  double longest_length() const;
  /// All that record() reads.
  std::vector<std::size_t> arguments() const;
  std::span<const Coordinate> row_coordinates() const { return rows_; }
  std::span<const Coordinate> column_coordinates() const { return columns_; }

 private:
  math::Bool is_within(const std::vector<dynamic::Values>& arguments, math::Real radius,
                       math::Real distance2) const;
  void check_lengths() const;
  void check_range() const;
  void check_radii(std::span<const dynamic::Argument> arguments) const;

  Cutoff cutoff_;
  std::vector<Coordinate> rows_;
  std::vector<Coordinate> columns_;
  spatial::Lattice lattice_;
  bool is_float_ = false;
};

}  // namespace inlace::runtime
