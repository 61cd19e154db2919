#pragma once

// Where the frames of GROMACS's files are. chemfiles decodes them, but passes over a frame that is
// cut within its header in silence, and counts the frames of a TRR that have only velocities.

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

#include "io/structures/binary_format.hpp"

namespace inlace::io {

/// Of a file or a frame that starts so: xtc, trr or unknown.
BinaryFormat xdr_format(std::string_view start);

/// The whole frames of a file, and what follows them.
struct FrameIndex {
  enum class Ending { clean, truncated, damaged };
  std::vector<std::size_t> steps;  ///< which of the file's records have positions
  Ending ending = Ending::clean;
};

/// Throws InputError if the file cannot be read.
FrameIndex index_xdr_frames(const std::filesystem::path& path, BinaryFormat format);

}  // namespace inlace::io
