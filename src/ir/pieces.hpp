#pragma once

// A device's compiler takes far more than twice as long over a function of twice the length, so a
// long schedule is written as several functions that hand values on through memory.

#include <span>
#include <vector>

#include "ir/schedule.hpp"

namespace inlace::ir {

/// A value that outlives its piece. Reals are numbered on their own, and so is the rest.
struct Kept {
  NodeId node;
  std::size_t slot;
};

struct Pieces {
  /// The schedule, in which a piece repeats what is cheaper to compute than to keep.
  std::vector<Step> steps;
  /// One past the last step of each. A branch or a loop is never cut.
  std::vector<std::size_t> ends;
  /// For each step, what to store after it.
  std::vector<std::vector<Kept>> kept;
  std::size_t real_slots = 0;
  std::size_t other_slots = 0;
};

/// The most nodes of a function that is not cut.
inline constexpr std::size_t longest_whole_function = 8000;

bool needs_pieces(const Graph& graph, std::span<const NodeId> roots,
                  std::span<const NodeId> given = {});

/// Pieces of at least `length` steps, but for the last. The roots outlive them all.
Pieces cut_into_pieces(const Graph& graph, std::span<const Step> steps,
                       std::span<const NodeId> roots, std::span<const NodeId> given,
                       std::size_t length);

}  // namespace inlace::ir
