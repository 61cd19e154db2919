#pragma once

#include <algorithm>
#include <cmath>
#include <cstddef>

#include "inlace/gbis.hpp"

namespace inlace::gbis {

/// Whether ranks should share the atoms of one structure. The phases of a smaller one are shorter
/// than the exchanges between them, so that every rank computes the whole.
inline bool is_worth_sharing(std::size_t atoms, const Conventions& used) {
  // A protein has an atom in 10 Å^3.
  const double neighbours = 0.42 * std::pow(std::max(used.cutoff, used.alpha_cutoff), 3);
  return atoms * std::min<double>(atoms, neighbours) >= 0x1p28;
}

}  // namespace inlace::gbis
