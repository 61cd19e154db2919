#pragma once

// Where the frames of GROMACS's files are. chemfiles is given one at a time, so that damage spoils
// no frame before it.

#include <cstddef>
#include <filesystem>
#include <string_view>
#include <vector>

#include "io/decoder/protocol.hpp"
#include "io/structures/binary_format.hpp"

namespace inlace::io {

/// Of a file or a frame that starts so: xtc, trr or unknown.
BinaryFormat xdr_format(std::string_view start);

/// The whole frames of a file, and what follows them.
struct FrameIndex {
  enum class Ending { clean, truncated, damaged };
  std::vector<DecoderRequest> frames;  ///< those of the file's records that have positions
  Ending ending = Ending::clean;
};

/// Throws InputError if the file cannot be read.
FrameIndex index_xdr_frames(const std::filesystem::path& path, BinaryFormat format);

}  // namespace inlace::io
