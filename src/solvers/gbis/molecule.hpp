#pragma once

#include <optional>
#include <span>
#include <vector>

#include "inlace/gbis.hpp"
#include "inlace/map.hpp"
#include "solvers/gbis/lcpo_parameters.hpp"

namespace inlace::gbis {

/// The atoms and their positions on a device: what every phase reads.
template <class T>
class Molecule {
 public:
  using Vector = math::Vec<T, 3>;

  /// `options` names the device. With `frames` it holds so many sets of positions, which the phases
  /// take as one batch. Throws InputError for a bad atom.
  Molecule(std::span<const Atom> atoms, const Conventions& used, const Options& options,
           std::optional<std::size_t> frames = {});

  /// Both take one position per atom.
  void set_positions(std::span<const math::Vec<double, 3>> positions);
  void set_positions(const View<Vector>& positions);

  /// The two halves of set_positions(), of which the first does not disturb the device.
  void stage(std::size_t frame, std::span<const math::Vec<double, 3>> positions);
  void upload() { positions_.assign(rounded_positions_); }

  std::size_t size() const { return charges_.size(); }
  std::size_t frames() const { return batch_.empty() ? 1 : batch_.front(); }
  /// As a job's argument: an array that has a record for each atom in each frame.
  template <class Record>
  Batched<const View<Record>&> by_frame(const View<Record>& array) const {
    return {array, batch_};
  }
  const Device& device() const { return positions_.device(); }
  auto positions() const { return by_frame(positions_); }
  const Array<T>& charges() const { return charges_; }
  /// The p and s of each atom's Ball.
  const Array<math::Vec<T, 2>>& balls() const { return balls_; }
  /// Each atom's delta, beta and gamma.
  const Array<Vector>& rescalings() const { return rescalings_; }
  /// gbn2's neck_peaks(). The other models have one, which they do not read.
  const Array<math::Vec<T, 2>>& necks() const { return necks_; }
  /// None unless the surface is lcpo.
  const std::vector<LcpoSphere>& spheres() const { return spheres_; }
  double largest_screening_radius() const { return largest_screening_radius_; }
  /// Whether an atom that is paired with itself would descreen itself: by a ball that is larger
  /// than the atom, or by a neck.
  bool may_descreen_itself() const { return may_descreen_itself_; }

 private:
  std::vector<std::size_t> batch_;
  Array<Vector> positions_;
  Array<T> charges_;
  Array<math::Vec<T, 2>> balls_;
  Array<Vector> rescalings_;
  Array<math::Vec<T, 2>> necks_;
  std::vector<LcpoSphere> spheres_;
  double largest_screening_radius_ = 0;
  bool may_descreen_itself_ = false;
  std::vector<double> coordinates_;
  std::vector<Vector> rounded_positions_;
  inlace::Plan<Array<Vector>, dynamic::Role::row> copy_positions_;
};

extern template class Molecule<float>;
extern template class Molecule<double>;

}  // namespace inlace::gbis
