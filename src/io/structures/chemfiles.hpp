#pragma once

#include <filesystem>
#include <memory>

#include "io/structures/binary_format.hpp"
#include "io/structures/frame_reader.hpp"

namespace inlace::io {

/// Reads NetCDF, XTC and TRR with the chemfiles library, in a process of its own. Throws
/// InputError, also if that is missing.
std::unique_ptr<FrameReader> open_with_chemfiles(const std::filesystem::path& path,
                                                 BinaryFormat format);

}  // namespace inlace::io
