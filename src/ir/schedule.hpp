#pragma once

#include <span>
#include <vector>

#include "ir/graph.hpp"

namespace inlace::ir {

struct Step {
  enum class Kind {
    compute,   ///< compute `node`, which may be a whole loop
    if_true,   ///< until the matching end, skip the steps unless `node` holds
    if_false,  ///< likewise, unless it fails
    end,
  };
  Kind kind;
  NodeId node = 0;
  /// For the start and the end of a branch: what it computes that is used after it.
  Nodes escaping;
  /// Likewise: the selects that the branch settles, which get no step of their own. Their other
  /// side is known before it, and is their value if it is skipped.
  Nodes settled;
  /// The operand of those selects that the branch computes: 1 or 2.
  std::size_t side = 1;
};

/// An order in which to compute the roots, once `given` is known. Work that only one side of a
/// select needs goes into a branch if it is expensive. A select ignores the side that was
/// skipped, so a vector can run a branch that only some of its lanes take.
///
/// Compilers do not do this for a math function or a vector select. `deepest` bounds the nesting of
/// branches, and with it every walk up the tree of scopes.
std::vector<Step> schedule(const Graph& graph, std::span<const NodeId> roots,
                           std::span<const NodeId> given, bool approximates = false,
                           int deepest = 12);

}  // namespace inlace::ir
