#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <vector>

#include "device/backend.hpp"
#include "inlace/dynamic.hpp"

namespace inlace::spatial {

/// Positions in device memory. Further coordinates only add distance, so three bound it.
struct Points {
  /// Coordinate k is element `offset + k * stride` of the memory.
  struct Axis {
    const void* memory = nullptr;
    std::int64_t offset = 0;
    std::int64_t stride = 0;  ///< zero if there is no such axis, nor any after it

    bool operator==(const Axis&) const = default;
  };
  std::array<Axis, 3> axes;
  std::int64_t size = 0;
  /// What an order calls the first of them, and what messages do.
  std::int64_t first = 0;
  std::int64_t first_in_whole = 0;

  bool operator==(const Points&) const = default;
};

/// An order of points and a hierarchy of boxes over it: a k-d tree, built where the points are.
///
/// Each node is cut across the longest side of its box, into parts of whole leaves. Every device
/// puts the same points into the same leaves. For one thread at a time.
class Tree {
 public:
  static constexpr std::int64_t most_points = INT32_MAX;

  /// What a cut halves, as nearly as whole leaves allow.
  enum class Halves {
    /// Clusters, surfaces, duplicates and the scale then change neither the depth nor the cost.
    points,
    /// No box then reaches from a cluster far into its sparse surroundings. It waits for the device
    /// at each level.
    space,
  };
  /// From this level on every cut halves the points, which bounds the depth.
  static constexpr int deepest_in_space = 64;

  struct Node {
    /// Its points are those from place `first` up to `end` in the order.
    std::int32_t first;
    std::int32_t end;
    /// The children are this node and the next. Zero for a leaf.
    std::int32_t child;
    /// Where a walk from the root goes on when it is done with this node, or -1.
    std::int32_t next;

    bool is_leaf() const { return child == 0; }
    std::int32_t size() const { return end - first; }
  };

  /// The least that holds a node's points, and inside out if it has none. Missing axes are zero.
  struct Box {
    std::array<double, 3> low;
    std::array<double, 3> high;
  };

  /// Device memory, valid until the next build. Reals are of the positions' type.
  struct Memory {
    const void* order = nullptr;   ///< int32: `Points::first` plus the point at each place
    const void* sorted = nullptr;  ///< three reals for each place, with room up to a multiple of 32
    const void* nodes = nullptr;   ///< Node
    const void* boxes = nullptr;   ///< six reals for each node, as in Box
  };

  /// `element` is the positions'. The back end must outlive the tree.
  static std::unique_ptr<Tree> make(backend::Backend& backend, dynamic::Element element,
                                    Halves halves = Halves::points);
  virtual ~Tree() = default;

  /// Waits for the device once, and queues the rest. There must be points. Every leaf but the last
  /// of a root has exactly `leaf_size` of them. With `offsets`, from 0 to the number of points,
  /// group g keeps its places and has node g for its root; without, node 0 is the one root.
  /// If a position is not finite there is no tree, and this gives the first such, counting from 0.
  [[nodiscard]] virtual std::optional<std::int64_t> build(
      const Points& points, int leaf_size, std::span<const std::int64_t> offsets = {}) = 0;

  /// For the same points in new positions: keeps the order, and queues finding the boxes anew.
  virtual void refit(const Points& points) = 0;

  /// Level by level, so children come after their parents.
  virtual std::span<const Node> nodes() const = 0;
  /// The first node of each level, and then the number of nodes.
  virtual std::span<const std::int32_t> levels() const = 0;

  virtual Memory memory() const = 0;
  /// Copies on the host. They wait for the device.
  virtual std::vector<std::int32_t> read_order() const = 0;
  virtual std::vector<Box> read_boxes() const = 0;
};

}  // namespace inlace::spatial
