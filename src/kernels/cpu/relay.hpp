#pragma once

// A processor overlaps the turns of a loop only if each is a short chain, and it decodes a long
// body anew on every turn. So a long body is cut into legs. Each leg is a small loop over a batch
// of turns, and hands its values on through the first-level cache.

#include <optional>
#include <unordered_map>
#include <vector>

#include "graph/graph.hpp"
#include "inlace/device.hpp"

namespace inlace::kernels {

/// Below this cost of a turn, interleaved vectors hide latency for less than handing values on
/// would cost. Above the other, legs take the compiler too long.
inline constexpr std::int64_t smallest_relayed_cost = 48;
inline constexpr std::int64_t largest_relayed_cost = 12000;

/// The body of a loop: over a fold's columns, or of the graph.
struct Turn {
  /// The next value of each field.
  graph::Nodes nexts;
  /// The leaves for their present values, or none if the relay is to have no gate.
  graph::Nodes state;
  /// What every leg has at hand.
  graph::Nodes given;
  /// The dependence of what must wait for the turn before.
  graph::Dependence on_state;
  std::int64_t cost;
};

/// With no legs, it stands for a plain loop.
struct Relay {
  struct Leg {
    graph::Nodes takes;
    graph::Nodes gives;
  };
  /// The condition under which a turn changes the state at all, such as a cutoff.
  struct Gate {
    graph::NodeId condition;
    bool opens_on;

    bool operator==(const Gate&) const = default;
  };

  /// The last one gives the next state, and no other reads a state.
  std::vector<Leg> legs;
  /// The first leg ends with it, and passes on only the turns that some lane needs.
  std::optional<Gate> gate;
  /// Where a value waits, and how much room all take, in bytes per lane and turn.
  std::unordered_map<graph::NodeId, std::int64_t> offsets;
  std::int64_t bytes = 0;
};

Relay plan_relay(const graph::Graph& graph, const Turn& turn, Precision precision);

}  // namespace inlace::kernels
