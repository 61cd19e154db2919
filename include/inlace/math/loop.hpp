#pragma once

// Loops whose number of turns is known only at run time. They nest, and have derivatives.

#include <functional>
#include <vector>

#include "inlace/math/traced.hpp"

namespace inlace::math::detail {

/// Real, Int or Bool values. A step keeps the number of fields and the type of each.
using State = std::vector<Traced>;

/// `state = start; while (state[0]) state = step(state);` where field 0 is a Bool. `step` is traced
/// once, and what it computes is valid only inside it. Nothing stops an endless loop.
State loop(const State& start, const std::function<State(const State&)>& step);

/// `state = start; for (k = 0; k < count; ++k) state = step(k, state);`
/// On the CPU `k` is the same in every lane, so a load at `k` is no gather.
State repeat(Int count, const State& start, const std::function<State(Int k, const State&)>& step);

}  // namespace inlace::math::detail
