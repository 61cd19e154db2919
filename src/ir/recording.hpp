#pragma once

#include <cstdint>
#include <vector>

#include "inlace/math.hpp"
#include "ir/graph.hpp"
#include "ir/missing.hpp"

namespace inlace::ir {

/// A spline compares and rounds its coordinates, and yet is a smooth function of them.
struct SplineCall {
  NodeId value;
  Nodes coordinates;
};

/// While it lives, traced values on this thread are nodes of `graph`. Users' functions are traced
/// under one, and the passes use one to write their rules as ordinary formulas. Recordings nest.
class Recording {
 public:
  explicit Recording(Graph& graph);
  ~Recording();
  Recording(const Recording&) = delete;
  Recording& operator=(const Recording&) = delete;

  /// Throws InputError if nothing is being recorded.
  static Recording& current();

  Graph& graph() const { return graph_; }
  std::uint32_t serial() const { return serial_; }

  /// The loops whose bodies are being traced.
  std::size_t open_loops = 0;
  Missing missing;
  std::vector<SplineCall> spline_calls;
  /// For each argument of the job that is being traced.
  std::vector<bool> holds_float;

 private:
  Graph& graph_;
  std::uint32_t serial_;
  Recording* outer_;
};

/// A node of the current recording as a traced value, and back.
math::Traced traced(NodeId id);
NodeId node_of(math::Traced value);

inline math::Real real(NodeId id) { return math::Real(traced(id)); }
inline math::Int integer(NodeId id) { return math::Int(traced(id)); }
inline math::Bool boolean(NodeId id) { return math::Bool(traced(id)); }

template <class Values>
Nodes nodes_of(const Values& values) {
  Nodes ids;
  for (const math::Traced& value : values) ids.push_back(node_of(value));
  return ids;
}

}  // namespace inlace::ir
