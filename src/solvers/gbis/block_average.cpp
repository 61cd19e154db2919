#include "solvers/gbis/block_average.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace inlace::gbis {

void BlockAverage::add(double value) {
  for (std::size_t k = 0;; ++k) {
    if (k == levels_.size()) levels_.emplace_back();
    Level& level = levels_[k];
    const double step = value - level.mean;
    level.mean += step / static_cast<double>(++level.count);
    level.squares += step * (value - level.mean);
    if (!level.unpaired) {
      level.unpaired = value;
      return;
    }
    value = (value + *std::exchange(level.unpaired, std::nullopt)) / 2;
  }
}

Average BlockAverage::result() const {
  const Level& single = levels_.front();
  if (single.count == 1) return {single.mean, std::nan(""), std::nan(""), false};
  const auto n = static_cast<double>(single.count);
  const double variance = single.variance();

  // How many frames are worth one that is independent. Fewer blocks than this give mostly noise.
  constexpr std::size_t fewest_blocks = 4;
  double inefficiency = 1;
  bool is_reliable = variance == 0;
  for (std::size_t k = 1; k < levels_.size() && levels_[k].count >= fewest_blocks && !is_reliable;
       ++k) {
    const double length = std::ldexp(1, static_cast<int>(k));
    inefficiency = std::max(inefficiency, length * levels_[k].variance() / variance);
    // From this length on, the bias of short blocks is below the noise of having few. Lee, Conduit,
    // Nemec, López Ríos and Drummond, Phys. Rev. E 83, 066706 (2011).
    is_reliable = std::pow(length, 3) > 2 * n * math::square(inefficiency);
  }
  return {single.mean, std::sqrt(variance), std::sqrt(inefficiency * variance / n), is_reliable};
}

}  // namespace inlace::gbis
