#pragma once

#include "codegen/gpu/source_text.hpp"

namespace inlace::codegen {

/// What the skeleton `by_matrices` needs besides write_tile_products().
void write_matrix_products(SourceText& text, const Stages& stages, const Shape& shape);

}  // namespace inlace::codegen
