#pragma once

#include "codegen/job.hpp"
#include "device/backend.hpp"

namespace inlace::codegen {

/// The reductions of a rolled job whose terms need only one feature of the row and of the column.
ir::Nodes tile_reductions(Job job);

/// A rolled fold for the skeleton `by_tiles` or `by_matrices`. It comes after all other variants.
Job tiled(Job job, const backend::Target& target);

}  // namespace inlace::codegen
