#pragma once

// Which parts of a function can overflow under a value that stays finite. Derivatives guard only
// those, so that a Gaussian, a Coulomb or a Lennard-Jones kernel pays nothing.

#include <initializer_list>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "inlace/math/traced.hpp"
#include "ir/graph.hpp"

namespace inlace::ir {

struct Growth {
  bool varies = false;
  /// The highest power of one variable.
  double degree = 0;
  bool is_exponential = false;
  /// As 1 / x has.
  bool has_pole = false;
  /// Whether the variables are at a zero of a divisor, or of a logarithm's operand. Such an
  /// infinity is no overflow, and what absorbs it need not be flat: 1 / (1 + 1 / x), exp(log(x)).
  math::Bool is_at_pole = false;
  math::Bool is_at_log_of_zero = false;
  /// It is 0 wherever it is a number, as 0 x x is, so no slope passes through it.
  bool vanishes = false;

  /// Whether its derivative may overflow at moderate values of the variables.
  bool is_steep() const { return varies && (is_exponential || degree > 2); }
};

bool is_one_of(Op op, std::initializer_list<std::string_view> names);

/// The factors of a product with the power of each, in order of their ids. It looks `depth` levels
/// down, and not out of the loop that holds `user`.
std::vector<std::pair<NodeId, double>> factors_of(const Graph& graph, NodeId product, NodeId user,
                                                  int depth);

/// A loop receives the derivatives of its invariants, and not those of their operands.
bool is_in_same_loop(const Graph& graph, NodeId a, NodeId b);

/// exp, cosh, a power with an exponent that is no literal, and their kin.
bool is_exponential(const Graph& graph, NodeId id);

class Growths {
 public:
  explicit Growths(const Graph& graph) : graph_(graph) {}

  void add_variable(NodeId id) { found_[id] = {.varies = true, .degree = 1}; }
  /// The nodes are in topological order.
  void add(const Nodes& order);
  Growth operator[](NodeId id) const { return found_.contains(id) ? found_.at(id) : Growth(); }

 private:
  Growth inherited(NodeId id) const;
  Growth analyse(NodeId id) const;
  bool vanishes(NodeId id) const;

  const Graph& graph_;
  std::unordered_map<NodeId, Growth> found_;
};

}  // namespace inlace::ir
