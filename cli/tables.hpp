#pragma once

#include <string_view>

#include "inlace/device.hpp"
#include "inlace/formula.hpp"

namespace inlace::cli {

/// The function of a --table option like "Z=FILE": the natural cubic spline through the file's two
/// columns. Throws InputError.
NamedFunction read_table_function(std::string_view option, Precision precision);

}  // namespace inlace::cli
