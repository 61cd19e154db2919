#pragma once

#include <cstddef>
#include <optional>
#include <vector>

#include "inlace/gbis_frames.hpp"

namespace inlace::gbis {

/// The mean of a correlated series and its error, in memory that grows as log n: the blocking of
/// Flyvbjerg and Petersen, J. Chem. Phys. 91, 461 (1989).
class BlockAverage {
 public:
  void add(double value);
  /// After at least one value.
  Average result() const;

 private:
  /// Level k sees the means of blocks of 2^k values.
  struct Level {
    std::size_t count = 0;
    double mean = 0;
    double squares = 0;  // about the mean
    std::optional<double> unpaired;

    double variance() const { return squares / static_cast<double>(count - 1); }
  };

  std::vector<Level> levels_;
};

}  // namespace inlace::gbis
