#include "io/structures/xdr_frames.hpp"

#include <bit>
#include <cstdint>
#include <string>

#include "io/bytes.hpp"
#include "io/input_file.hpp"

namespace inlace::io {
namespace {

/// Enough to tell the length of a frame of either format.
constexpr std::size_t xdr_header_bytes = 92;

std::size_t xdr_word(std::string_view header, std::size_t index) {
  return element_at<std::uint32_t>(header, index, std::endian::native == std::endian::little);
}

struct XdrFrame {
  std::size_t bytes;
  bool has_positions;
};

/// 14 words, then plain floats for up to nine atoms. Else word 22 counts the packed bytes after it.
XdrFrame xtc_frame(std::string_view header) {
  const std::size_t atoms = xdr_word(header, 1);
  if (atoms <= 9) return {56 + 12 * atoms, true};
  return {92 + (xdr_word(header, 22) + 3) / 4 * 4, true};
}

/// Words 6 to 15 are the sizes of its blocks. 19 words and two reals come before those.
XdrFrame trr_frame(std::string_view header) {
  enum Word { first_block = 6, box = 8, positions = 13, velocities, forces, atoms };
  const auto is_double = [&](Word block, std::size_t reals) {
    return reals > 0 && xdr_word(header, block) == reals * sizeof(double);
  };
  const std::size_t reals = 3 * xdr_word(header, atoms);
  const bool has_doubles = is_double(box, 9) || is_double(positions, reals) ||
                           is_double(velocities, reals) || is_double(forces, reals);
  std::size_t bytes = has_doubles ? 92 : 84;
  for (std::size_t k = first_block; k <= forces; ++k) bytes += xdr_word(header, k);
  return {bytes, xdr_word(header, positions) > 0};
}

}  // namespace

BinaryFormat xdr_format(std::string_view start) {
  const std::size_t magic = start.size() < 4 ? 0 : xdr_word(start, 0);
  if (magic == 1995) return BinaryFormat::xtc;
  return magic == 1993 ? BinaryFormat::trr : BinaryFormat::unknown;
}

FrameIndex index_xdr_frames(const std::filesystem::path& path, BinaryFormat format) {
  InputFile file(path);
  const std::size_t size = std::filesystem::file_size(path);
  FrameIndex index;
  for (std::size_t offset = 0; offset < size;) {
    file.seek(offset);
    std::string header = file.read_up_to(xdr_header_bytes);
    if (header.size() >= 4 && xdr_format(header) != format) {
      index.ending = FrameIndex::Ending::damaged;
      break;
    }
    header.resize(xdr_header_bytes);
    const XdrFrame frame = format == BinaryFormat::xtc ? xtc_frame(header) : trr_frame(header);
    offset += frame.bytes;
    if (offset > size) {
      index.ending = FrameIndex::Ending::truncated;
    } else if (frame.has_positions) {
      index.frames.push_back({.offset = offset - frame.bytes, .bytes = frame.bytes});
    }
  }
  return index;
}

}  // namespace inlace::io
