#pragma once

// A processor overlaps the turns of a loop only if each is a short chain, and it decodes a long
// body anew on every turn. So a long function of a pair is cut into legs. Each leg is a small loop
// over a batch of columns, and hands its values on through the first-level cache.

#include <optional>
#include <unordered_map>
#include <vector>

#include "kernels/stages.hpp"

namespace inlace::kernels {

struct Relay {
  struct Leg {
    graph::Nodes takes;
    graph::Nodes gives;
  };
  /// The condition under which a pair changes the state at all, such as a cutoff.
  struct Gate {
    graph::NodeId condition;
    bool opens_on;

    bool operator==(const Gate&) const = default;
  };

  /// The last one gives the next state, and no other reads a state.
  std::vector<Leg> legs;
  /// The first leg ends with it, and passes on only the columns that some lane needs.
  std::optional<Gate> gate;
  /// Where a value waits, and how much room all take, in bytes per lane and column.
  std::unordered_map<graph::NodeId, std::int64_t> offsets;
  std::int64_t bytes = 0;
};

Relay plan_relay(const Stages& stages, const Fold& fold);

}  // namespace inlace::kernels
