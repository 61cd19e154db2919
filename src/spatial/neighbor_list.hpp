#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <memory>

#include "device/backend.hpp"
#include "inlace/dynamic.hpp"
#include "spatial/lattice.hpp"
#include "spatial/tree.hpp"

namespace inlace::spatial {

/// Device memory, as list_steps.h describes it.
struct Neighbors {
  const void* row_order = nullptr;
  const void* column_order = nullptr;
  const void* starts = nullptr;
  const void* entries = nullptr;
  /// Only a HalfList has any, and its `starts` and `entries` are as it describes them.
  std::int64_t slots = 0;
  /// The share of all pairs of tiles that are listed.
  double density = 1;
  /// On a GPU: whether the rows of a tile share its entries.
  bool is_shared = false;
};

/// How far a list must see: one radius, or the larger of a row's and a column's.
struct Reach {
  /// Zero if there are radii.
  double radius = 0;
  /// Of the rows and of the columns, in the positions' type. One that is lacking has no stride.
  std::array<Points::Axis, 2> radii;
  /// Whether a GPU's rows get entries of their own only if the list is short.
  bool prefers_shared = false;
};

/// For each tile of rows, the columns that may be within reach. It is built on the device. Lists
/// for several radii share the trees and the skin.
class NeighborList {
 public:
  /// `element` is the positions'. The back end must outlive the list.
  static std::unique_ptr<NeighborList> make(backend::Backend& backend, dynamic::Element element,
                                            const Lattice& lattice, double skin);
  virtual ~NeighborList() = default;

  /// Queues the work that needs the list. Null means that a list would be huge and leave out few
  /// pairs.
  using Work = std::function<void(const Neighbors*)>;

  /// Calls `work` with a list that holds for these points, built anew only if they have moved too
  /// far. So that a GPU does not idle while the host learns whether they have, work that
  /// `may_repeat` may first be called with the old list. Neither set may be empty. Throws
  /// InputError for a position that is not finite.
  virtual void use(const Reach& reach, const Points& rows, const Points& columns, bool may_repeat,
                   const Work& work) = 0;

  /// Within `work`, on the CPU: the same pairs once each. The rows must be the columns. Null if
  /// that would take too much memory, or if a pair may be listed from one end alone. Unless
  /// `is_forced`, null too where the points have few neighbours.
  virtual const Neighbors* halved(const Reach& reach, bool is_forced) = 0;

  /// Calls `work` with a list that has about the `wanted` nearest columns of each row. That must
  /// leave in `needed`, for each row, a distance beyond which no column can change its result. If
  /// the list did not reach so far, `work` is called again with one that does. False if a list
  /// would not pay, or a position is not finite or in a periodic box beyond `furthest_cells`. What
  /// `work` has done then does not count.
  virtual bool use_nearest(int wanted, const Points& rows, const Points& columns,
                           const Points::Axis& needed, const Work& work) = 0;

  /// From the origin. Further out, an image has lost more digits than a skin can allow for.
  static constexpr double furthest_cells = 16;
};

/// How many lists this process has built.
std::uint64_t neighbor_lists_built();

}  // namespace inlace::spatial
