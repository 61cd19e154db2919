#pragma once

// One region of a cubature: how its error is judged, and how it is best improved.

#include <cstddef>
#include <memory>
#include <optional>
#include <vector>

#include "solvers/integrate/cubature/gauss_kernel.hpp"
#include "solvers/integrate/cubature/singular_end.hpp"
#include "solvers/integrate/goal.hpp"
#include "solvers/integrate/survey/probe.hpp"

namespace inlace::integration {

/// A cell's share of one component.
struct Part {
  /// Its error is what the samples show.
  Estimate estimate{0, 0, 0};
  /// What the bounds say that they could miss. It is infinite if the bounds say nothing.
  Share hidden;
  bool is_opaque = false;
  /// The part of the error by which f32 is seen to differ from f64.
  double lost_in_float = 0;
  /// The size of the highest Legendre coefficients.
  double tail = 0;
  /// The factor by which a halving has lately cut the tail. Near 1, most is yet to come.
  double shrinkage = 0.5;
};

struct Cell {
  Box box;
  Orders orders;
  /// If it has had a rule already. `parts` are that rule's, or else a parent's, until assess().
  Orders former_orders;
  std::vector<Part> parts;
  std::vector<double> moments;
  /// If set, the cell has no rule: it is what lies beyond this rung.
  std::shared_ptr<const SingularEnd> end;
  std::size_t rung = 0;
  bool is_singular = false;
  /// It is singular, and rounding takes half the digits there, as near a zero of 1 - cos(x).
  bool is_blurred = false;
  /// On a line: its nodes may step over records of a table.
  bool skips_records = false;
  /// Nothing would make it more accurate.
  bool is_final = false;
  /// Its parts are those of a fitted rule.
  bool is_fitted = false;
  int halvings = 0;
  /// Where a fitted rule has failed, the next is tried only after this many halvings.
  int halvings_to_fit = 0;
};

Orders first_orders(std::size_t dimensions);

/// Turns new moments into parts.
void assess(Cell& cell, Probe& probe, const Goal& goal);

/// Higher orders, or a cut, or neither if the cell is final.
struct Refinement {
  Orders orders;
  std::optional<Cut> cut;
};

/// How to bring one component's error towards `target`.
Refinement choose_refinement(const Cell& cell, std::size_t component, double target, Probe& probe,
                             const Goal& goal);

}  // namespace inlace::integration
