#pragma once

#include <filesystem>

namespace inlace::io {

enum class BinaryFormat { unknown, dcd, netcdf, netcdf_restart, xtc, trr };

/// By the first bytes, since Amber writes NetCDF under the names that its text files have. A pipe
/// is unknown, and stays unread. Throws InputError for the kinds of NetCDF that Amber's conventions
/// do not allow.
BinaryFormat binary_format(const std::filesystem::path& path);

}  // namespace inlace::io
