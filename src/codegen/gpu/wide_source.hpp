#pragma once

#include "codegen/gpu/source_text.hpp"
#include "codegen/launch.hpp"

namespace inlace::codegen {

/// The types and functions of each wide result, and the kernel `store_features`.
void write_wide_results(SourceText& text, const Stages& stages);

/// All that both skeletons of tiles need besides those, and besides a fold's usual functions.
void write_tile_products(SourceText& text, const Stages& stages, const Shape& shape);

}  // namespace inlace::codegen
