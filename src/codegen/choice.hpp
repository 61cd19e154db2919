#pragma once

#include <cstdint>

#include "codegen/launch.hpp"
#include "codegen/stages.hpp"
#include "inlace/options.hpp"

namespace inlace::codegen {

/// Picks a skeleton and divides the work so that it fills the device. There must be rows. The
/// choice fixes the order of every sum, so it depends on nothing that varies between runs.
Launch choose_launch(const Stages& stages, const backend::Target& target, const Tuning& tuning,
                     const Extent& extent);

bool tiles_fit(const Stages& tiled, const backend::Target& target);

// Whether to use symmetric tiles. The first question is the cheapest: it needs no mirrored job.
bool symmetry_may_pay(const backend::Target& target, const Extent& extent);
bool symmetry_fits(const Stages& mirrored, const backend::Target& target);
bool symmetry_pays(const Stages& plain, const Stages& mirrored);

/// Whether the rows of a tile had better share a long neighbour list than each walk its own.
bool prefers_shared_list(const Stages& listed, const backend::Target& target);

/// How many of a GPU's threads share the neighbours of one row.
std::int64_t neighbor_splits(const backend::Target& target, std::int64_t rows,
                             std::int64_t columns);

}  // namespace inlace::codegen
