#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <vector>

#include "solvers/integrate/cubature/cell.hpp"

namespace inlace::integration {

/// Adaptive integration of one integral, in any number of dimensions. It runs no kernel itself, so
/// that one launch can serve a whole batch: each round, the caller fills in the moments of the
/// waiting cells and calls advance(), which refines at once every cell that is in the way.
class Cubature {
 public:
  /// Both must outlive it.
  Cubature(Probe& probe, const Goal& goal);

  std::span<Cell> waiting() { return waiting_; }
  /// The evaluations that the waiting cells need.
  std::uint64_t next_cost() const { return next_cost_; }
  void advance();
  /// The evaluations that it will have used once it has converged, if the error goes on falling by
  /// the same power of them as in the last round.
  double expected_cost() const { return expected_cost_; }

  void stop(IntegrationStatus status, Point location = {});
  const Standing& standing() const { return standing_; }
  std::size_t cells() const { return cells_.size() + waiting_.size(); }
  /// Whether it failed at a node on a singular set, which other nodes might pass by.
  bool was_unlucky() const { return was_unlucky_; }

 private:
  /// Of one component.
  struct Errors {
    double in_final = 0;
    double in_others = 0;
  };
  struct Round {
    double evaluations = 0;
    double excess = infinity;
  };

  void add(Cell cell);
  bool add_singular_end(const Cell& cell);
  void move_to_rung(Cell cell, std::size_t rung);
  void enclose(Cell& cell, const std::vector<Bound>& bounds) const;
  void share_orders();
  void count_next_cost();

  bool is_unexplored(const Cell& cell) const;
  std::vector<Errors> tally();
  void foresee_cost();
  void give_up();
  void refine_worst(std::span<const double> allowances);
  void refine(Cell cell, std::span<const double> targets);
  bool fit(Cell& cell, std::span<const double> targets);
  int widest_axis(const Cell& cell, std::span<const double> bends) const;
  void split(const Cell& cell, Cut cut);
  void descend(Cell cell, std::span<const double> targets);

  Probe& probe_;
  const Goal& goal_;
  std::vector<Cell> cells_;
  std::vector<Cell> waiting_;
  std::uint64_t next_cost_ = 0;
  Round last_round_;
  double expected_cost_ = infinity;
  /// The evaluations spent only because bounds were infinite.
  std::uint64_t explored_ = 0;
  /// And those of fitted rules, on the host.
  std::uint64_t fitted_ = 0;
  bool was_unlucky_ = false;
  Standing standing_;
};

}  // namespace inlace::integration
