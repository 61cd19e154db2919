#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "solvers/integrate/arguments.hpp"
#include "solvers/integrate/integrand.hpp"

namespace inlace::integration {

inline constexpr int highest_order = 20;

/// What a Gauss-Legendre product rule finds for one component in one box, as means over the box.
struct Moments {
  static constexpr std::size_t per_axis = 4;
  static constexpr std::size_t size(std::size_t dimensions) { return 5 + per_axis * dimensions; }

  double mean() const { return numbers[0]; }
  double mean_size() const { return numbers[1]; }
  /// In one dimension: the polynomial through the samples, at an end.
  double at_end(bool is_high) const { return numbers[is_high ? 3 : 2]; }
  /// In one dimension and in f32: what the mean has gained from the nodes' being rounded to float.
  double from_rounded_nodes() const { return numbers[4]; }
  /// With the other axes integrated: the coefficient of the orthonormal Legendre polynomial that is
  /// `below` degrees below the highest one that the nodes can tell.
  double coefficient(std::size_t axis, std::size_t below) const {
    return numbers[5 + per_axis * axis + below];
  }

  const double* numbers;
};

/// A box of one integral, and where its Moments go, component after component.
struct Patch {
  const Box* box;
  std::size_t row;
  double* moments;
};

std::uint64_t nodes_in(const Orders& orders);

/// Applies a product rule to many boxes at once. The orders are run-time numbers, so one kernel
/// serves them all. Its rows are the nodes of the outer axes in each box and its columns those of
/// the inner axes, so whatever the integrand computes from the outer variables alone is hoisted.
class GaussKernel {
 public:
  /// The first two must outlive it.
  GaussKernel(const Integrand& integrand, const SharedArguments& arguments, Options options);

  void run(const Orders& orders, std::span<const Patch> patches);

 private:
  std::vector<dynamic::Values> trace(std::span<const dynamic::Values> arguments) const;
  void launch(const Orders& orders, std::span<const Patch> patches, std::size_t rows_each);
  /// In place of a launch, for a BlackBox.
  void call(int order, std::span<const Patch> patches);
  void gather(const Orders& orders, const double* sums, std::size_t rows, const Patch& patch) const;
  /// The numbers that a row gives for each component.
  std::size_t sums_per_row() const { return inner_ == 0 ? 1 : 2 + Moments::per_axis * inner_; }

  const Integrand& integrand_;
  const SharedArguments& arguments_;
  Options options_;
  std::size_t inner_;
  std::size_t outer_;
  Reals rules_;
  ResidentLookup resident_rules_;
  dynamic::Argument rules_argument_;
  Reals boxes_;
  std::vector<std::int64_t> owners_;
  ResidentLookup resident_boxes_;
  ResidentLookup resident_owners_;
  Reals sums_;
  std::optional<dynamic::Plan> plan_;
};

}  // namespace inlace::integration
