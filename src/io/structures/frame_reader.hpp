#pragma once

#include <cstddef>
#include <optional>
#include <string>

#include "io/structures/positions.hpp"

namespace inlace::io {

/// A trajectory, read front to back. Throws InputError.
class FrameReader {
 public:
  virtual ~FrameReader() = default;

  virtual const std::string& source() const = 0;
  /// The number of atoms, if it is known before the first frame.
  virtual std::optional<std::size_t> atoms() const = 0;

  /// By the header, which a run that is going on or was killed leaves stale or zero.
  virtual std::size_t announced_frames() const { return 0; }
  /// The whole frames that the file's size leaves room for. A pipe has no size.
  virtual std::optional<std::size_t> expected_frames() const = 0;

  /// The next whole frame, valid until the next call, or null at the end of the file.
  virtual const Frame* next() = 0;
  /// Of that frame, and then in place of its own cell. None if that is certain.
  virtual CellReadings cell_readings() const { return {}; }
  /// Whether there was a whole frame to pass over.
  virtual bool skip() = 0;

  /// After the last frame: whether the file ends inside a further one.
  virtual bool is_truncated() const { return false; }
};

/// To start a message.
inline std::string frame_place(const std::string& source, std::size_t frame) {
  return source + ", frame " + std::to_string(frame) + " (counting from 0)";
}

}  // namespace inlace::io
