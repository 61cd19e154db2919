#pragma once

#include <cstddef>
#include <optional>
#include <span>
#include <string>

#include "inlace/math/vec.hpp"

namespace inlace::gbis {

/// What a device computes for a batch of frames: a row of numbers for each.
class FrameJob {
 public:
  virtual ~FrameJob() = default;

  /// The frames in a batch.
  virtual std::size_t capacity() const = 0;
  /// The numbers in a row.
  virtual std::size_t width() const = 0;

  /// Keeps a frame on the host, for the next launch. Throws InputError for a bad position.
  virtual void stage(std::size_t frame, std::span<const math::Vec<double, 3>> positions) = 0;
  /// Starts on the whole batch, and need not wait for the device.
  virtual void launch() = 0;
  /// Waits, and fills in the rows of as many frames as there is room for.
  virtual void collect(std::span<double> rows) const = 0;
  /// What is wrong with a frame of the last launch whose row is not finite, if that is known.
  virtual std::optional<std::string> fault(std::size_t frame) const = 0;
};

}  // namespace inlace::gbis
