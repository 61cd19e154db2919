#pragma once

// The one reduction of a fit: the sums of products of the columns of [J | r], in twice the
// precision. What they lose by squaring the condition number, the extra bits give back.

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "solvers/fit/product_sums.hpp"

namespace inlace::fitting {

/// All that a pass keeps of the points. The Grams of two sets of points add, element by element.
struct Gram {
  /// Of each pair of columns, row by row.
  std::vector<Wide> products;
  /// The sum of the absolute values of each column, and then of each extra.
  std::vector<Wide> magnitudes;
};

/// A matrix that has a row per point and is never stored.
struct ImplicitMatrix {
  /// Gives the elements of a point's row, followed by its extras.
  std::function<std::vector<math::Real>(std::span<const dynamic::Values>)> row;
  std::size_t columns = 0;
  std::size_t extras = 0;
};

/// Keeps the kernels and the scratch memory. For one thread at a time.
class GramReducer {
 public:
  GramReducer(ImplicitMatrix matrix, Device device, ir::Arithmetic arithmetic);

  /// The arrays of the points have the role `column` and are on the device.
  Gram operator()(std::vector<dynamic::Argument> arguments, std::size_t points);

 private:
  bool fusing_pays(std::span<const dynamic::Argument> arguments);
  Gram fused(std::vector<dynamic::Argument> arguments);
  Gram in_chunks(std::vector<dynamic::Argument> arguments, std::size_t points);
  Gram empty() const;
  Gram of_ring_tiles(std::span<const Wide> sums) const;
  Gram of_square_tiles(std::span<const Wide> sums, std::size_t blocks) const;

  ImplicitMatrix matrix_;
  Device device_;
  ir::Arithmetic arithmetic_;

  std::optional<bool> fusing_pays_;
  std::optional<ProductSums> fused_;

  std::optional<dynamic::Plan> fill_chunk_;
  std::optional<ProductSums> reduce_chunk_;
  backend::Buffer chunk_;
};

}  // namespace inlace::fitting
