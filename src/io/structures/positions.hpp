#pragma once

#include <string_view>
#include <vector>

#include "inlace/math/vec.hpp"
#include "inlace/molecule.hpp"
#include "io/structures/unit_cell.hpp"

namespace inlace::io {

/// In Å, one per atom in the file's order. Every reader returns finite ones only.
using Positions = std::vector<math::Vec<double, 3>>;

using Frame = molecule::Frame;

/// For binary files, which have no line to name. Throws InputError, starting with `where`.
void require_finite(const Positions& positions, std::string_view where);

}  // namespace inlace::io
