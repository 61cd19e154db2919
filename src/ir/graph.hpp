#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <memory>
#include <span>
#include <unordered_map>
#include <vector>

namespace inlace::ir {

/// A bundle is no value of its own: a loop, or a list of its fields.
enum class Type : std::uint8_t { real, integer, boolean, bundle };

/// A position in the operation table. Only the operations that some pass treats specially have a
/// name here; the others follow them in the table.
enum class Op : std::uint16_t {
  literal,
  scalar,         ///< a number that is given at run time; the payload says which
  axis,           ///< the index along the axis in the payload
  state,          ///< a field of a reducer's state; the payload says which
  load,           ///< an element of the record that the operand picks; the payload is a Load
  load_at,        ///< in a map, of the row's own record: the component that a loop's turn picks
  load_feature,   ///< a load of (record, feature, stride), that many components past the payload's
  table,          ///< like a load, from one of the graph's own tables
  turn,           ///< counts the turns of the loop whose level is the payload
  carried,        ///< a field of a loop as a turn begins; the payload is a Carried
  list,           ///< a list, and one more item
  loop,           ///< see loop.hpp; the payload is its level
  field,          ///< the last value of the loop's field in the payload
  variable,       ///< its operand, under an identity that derivatives can refer to
  singular_zero,  ///< zero, with no derivative by its operand
  select,
  add,
  sub,
  mul,
  div,
  neg,
  mul_add,
  min,
  max,
  sqrt,
  rsqrt,
  pow,
  exp,
  exp2,
  log,
  log2,
  to_real,
  to_index,
  logical_not,
  logical_and,
  logical_or,
  first_unnamed,
};

/// The bits of a real (always as a double), an integer or a boolean.
struct Value {
  std::uint64_t bits = 0;

  static Value of(double real) { return {std::bit_cast<std::uint64_t>(real)}; }
  static Value of(std::int64_t integer) { return {static_cast<std::uint64_t>(integer)}; }
  static Value of(bool boolean) { return {boolean ? 1U : 0U}; }
  double real() const { return std::bit_cast<double>(bits); }
  std::int64_t integer() const { return static_cast<std::int64_t>(bits); }
  bool boolean() const { return bits != 0; }
};

struct Load {
  std::uint32_t array;
  std::uint32_t component;
};

struct Carried {
  std::uint32_t level;
  std::uint32_t field;
};

/// What a node's value varies with, as a set of bits.
using Dependence = std::uint64_t;
/// Anything that the host cannot know before a launch: array contents and reducer states.
inline constexpr Dependence on_device = 1U << 31;
inline constexpr Dependence on_state = 1U << 30;
constexpr Dependence on_axis(std::uint64_t axis) { return 1U << axis; }
/// A loop's level is the number of loops around it. What depends on its fields depends on its turn.
inline constexpr std::size_t loop_levels = 16;
/// Loops over features have a level of their own, since they are made inside any other.
inline constexpr std::size_t feature_level = loop_levels;
constexpr Dependence on_turn(std::uint64_t level) {
  return Dependence{1} << (level == feature_level ? 28 : 32 + level);
}
constexpr Dependence on_carried(std::uint64_t level) {
  return on_turn(level) << (level == feature_level ? 1 : loop_levels);
}
inline constexpr Dependence on_feature = on_turn(feature_level);
inline constexpr Dependence on_any_turn = (on_carried(0) - on_turn(0)) | on_feature;
inline constexpr Dependence on_any_carried = ~(on_carried(0) - 1) | on_carried(feature_level);

/// Operands are older than their users, so ascending ids are a topological order.
using NodeId = std::uint32_t;
using Nodes = std::vector<NodeId>;

struct Node {
  Op op;
  Type type;
  std::array<NodeId, 3> slots{};
  std::uint64_t payload = 0;

  std::span<const NodeId> operands() const;
  Value value() const { return {payload}; }
  Load load() const { return std::bit_cast<Load>(payload); }
  Carried carried() const { return std::bit_cast<Carried>(payload); }
  bool is_load() const { return op == Op::load || op == Op::load_at || op == Op::load_feature; }
  bool operator==(const Node&) const = default;
};

class SampledTable;

/// Pure, typed expressions in which equal nodes are stored once. It only grows: a pass adds the
/// rewritten nodes and returns new roots, and whatever those do not reach is ignored.
class Graph {
 public:
  /// Adds the node exactly as given. simplified() is the usual way in.
  NodeId add(const Node& node);
  NodeId literal(double real) { return add({Op::literal, Type::real, {}, Value::of(real).bits}); }
  NodeId leaf(Op op, Type type, std::uint64_t payload) { return add({op, type, {}, payload}); }
  /// An element of a table's record, which must be in range.
  NodeId read(const std::shared_ptr<const SampledTable>& table, NodeId record,
              std::uint32_t component);
  const std::vector<std::shared_ptr<const SampledTable>>& tables() const { return tables_; }

  /// By value, because adding a node moves the others.
  Node operator[](NodeId id) const { return entries_[id].node; }
  std::size_t size() const { return entries_.size(); }

  Dependence dependence(NodeId id) const { return entries_[id].dependence; }
  /// Such a value is never negative, not even -0, and where it is zero so is its gradient.
  bool is_sum_of_squares(NodeId id) const { return entries_[id].is_sum_of_squares; }
  bool is_literal(NodeId id) const { return entries_[id].node.op == Op::literal; }
  bool is_literal(NodeId id, double real) const;

  /// The nodes that the roots need, in topological order. The search does not look behind `given`.
  Nodes reachable(std::span<const NodeId> roots, std::span<const NodeId> given = {}) const;
  /// For every node, how many operands and roots refer to it.
  std::vector<int> count_uses(std::span<const NodeId> roots) const;

 private:
  struct Entry {
    Node node;
    Dependence dependence;
    bool is_sum_of_squares;
  };

  Entry analyse(const Node& node) const;
  /// The place in `ids_` that holds the node, or would.
  NodeId& place_of(const Node& node);

  std::vector<Entry> entries_;
  /// By hash, with linear probing, and at most half full. With a node-based map, adding to a large
  /// graph and copying it took longer than all the passes.
  Nodes ids_;
  std::vector<std::shared_ptr<const SampledTable>> tables_;
};

}  // namespace inlace::ir
