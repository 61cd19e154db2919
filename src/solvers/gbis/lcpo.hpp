#pragma once

// The surface energy by linear combination of pairwise overlaps. With A_ij the area of sphere i
// that lies in sphere j, and j and k any neighbours of i that also overlap each other, atom i has
// the area
//
//   P1 4 pi R^2  +  sum over j of (P2 A_ij  +  (P3 + P4 A_ij) sum over k of A_jk).
//
// So it takes a table of each atom's neighbours, and then a sum over the j with a loop over the k.

#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <tuple>

#include "inlace/gbis.hpp"
#include "solvers/gbis/system.hpp"

namespace inlace::gbis {

/// For a system whose molecule has spheres, in each of its frames.
template <class T>
class Lcpo {
 public:
  using Vector = math::Vec<T, 3>;

  enum class Goal {
    energies,
    forces,   ///< and the energies
    binding,  ///< the energies, less those that the two sides have when they are apart
  };

  /// `sides` is 0 or 1 for each atom, and only for `binding`.
  Lcpo(const System<T>& system, Goal goal, std::span<const T> sides = {});

  void run();

  /// Of each atom.
  const Array<T>& energies() const { return energies_; }
  const Array<Vector>& forces() const { return forces_; }

  /// For a frame whose energy is not finite: the atom that has no area and why, if there is one.
  /// `in_file` has each atom's number in its file, unless that is its own. Waits for the device.
  std::optional<std::string> fault(std::size_t frame,
                                   std::span<const std::size_t> in_file = {}) const;

 private:
  const System<T>& system_;
  Goal goal_;
  /// For each sphere, its atom, and its radius, its side and its four weights.
  Array<std::int32_t> atoms_;
  Array<math::Vec<T, 6>> spheres_;
  /// For each atom, its sphere or -1.
  Array<std::int32_t> places_;
  // For each sphere in each frame.
  Array<Vector> centres_;
  Array<T> gaps_;
  Array<std::int64_t> neighbors_, counts_;
  Array<math::Vec<T, 4>> sums_;
  // For each atom in each frame.
  Array<T> energies_;
  Array<Vector> forces_;

  MapPlan<Array<Vector>> gather_;
  SumPlan<std::tuple<Array<T>, Array<std::int64_t>>> list_;
  MapPlan<Array<std::int64_t>> count_;
  SumPlan<Array<math::Vec<T, 4>>> sum_;
  MapPlan<std::tuple<Array<T>, Array<Vector>>> scatter_;

  auto plan_gather() const -> decltype(gather_);
  auto plan_list() const -> decltype(list_);
  auto plan_count() const -> decltype(count_);
  auto plan_sum() const -> decltype(sum_);
  auto plan_scatter() const -> decltype(scatter_);
};

extern template class Lcpo<float>;
extern template class Lcpo<double>;

}  // namespace inlace::gbis
