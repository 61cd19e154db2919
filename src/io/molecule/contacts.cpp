#include "io/molecule/contacts.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <utility>
#include <vector>

#include "inlace/error.hpp"

namespace inlace::molecule {
namespace {

/// In Å. Heavy atoms of neighbouring molecules come this close.
constexpr double contact_distance = 4.5;

/// The atoms by their place in the cell, in bins that are at least a contact wide.
class ContactGrid {
 public:
  ContactGrid(std::span<const Point> positions, const Lattice& lattice) : lattice_(lattice) {
    const double most = 2 * std::cbrt(positions.size());
    for (std::size_t axis = 0; axis < 3; ++axis) {
      const double fitting = lattice.width(axis) / contact_distance;
      bins_[axis] = fitting >= 1 ? static_cast<int>(std::min(fitting, most)) : 1;
    }
    first_.assign(static_cast<std::size_t>(bins_[0]) * bins_[1] * bins_[2], none);
    next_.resize(positions.size());
    for (std::size_t k = 0; k < positions.size(); ++k) {
      next_[k] = std::exchange(first_[index_of(bin_of(positions[k]))], k);
    }
  }

  /// Visits every atom that has an image in contact with `x`, and some others.
  template <class Visit>
  void around(const Point& x, Visit visit) const {
    const Bin centre = bin_of(x);
    for (int k = 0; k < 27; ++k) {
      const std::size_t bin = index_of(centre + Bin{k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1});
      for (std::size_t atom = first_[bin]; atom != none; atom = next_[atom]) visit(atom);
    }
  }

 private:
  using Bin = math::Vec<int, 3>;
  static constexpr std::size_t none = -1;

  Bin bin_of(const Point& x) const {
    const Point inside = each(lattice_.fractional(x), [](double f) { return f - std::floor(f); });
    return each(inside * bins_, [](double f) { return std::isnan(f) ? 0 : static_cast<int>(f); });
  }

  std::size_t index_of(const Bin& bin) const {
    std::size_t index = 0;
    for (std::size_t axis = 0; axis < 3; ++axis) {
      index = index * bins_[axis] + (bin[axis] + bins_[axis]) % bins_[axis];
    }
    return index;
  }

  const Lattice& lattice_;
  Bin bins_{};
  std::vector<std::size_t> first_;  // per bin
  std::vector<std::size_t> next_;   // per atom, in the same bin
};

/// The closest pair so far between a cluster and others.
struct Approach {
  double squared_distance = HUGE_VAL;
  std::size_t own = 0;
  std::size_t other = 0;
};

/// Sets of molecules that have their final places relative to each other.
class Clusters {
 public:
  Clusters(std::span<Point> positions, std::span<const std::size_t> molecules,
           const Lattice& lattice, const FramePlace& where)
      : positions_(positions),
        lattice_(lattice),
        where_(where),
        cluster_of_(molecules.begin(), molecules.end()),
        members_(std::ranges::max(molecules) + 1),
        count_(members_.size()) {
    for (std::size_t k = 0; k < molecules.size(); ++k) members_[molecules[k]].push_back(k);
  }

  /// Whether that leaves one cluster.
  bool join_touching(bool among_images, const ContactGrid& grid) {
    bool has_joined = true;
    while (count_ > 1 && has_joined) has_joined = join_closest_contacts(grid, among_images);
    return count_ == 1;
  }

  /// Prim's algorithm, on samples of the atoms: a few Å matter only where two images are about as
  /// near.
  void join_distant() {
    std::size_t newest = largest();
    std::vector<std::size_t> anchors = samples_of(newest);
    std::vector<std::size_t> waiting;
    for (std::size_t k = 0; k < members_.size(); ++k) {
      if (k != newest && !members_[k].empty()) waiting.push_back(k);
    }
    std::vector<Approach> closest(members_.size());
    while (!waiting.empty()) {
      for (const std::size_t cluster : waiting) approach(cluster, anchors, closest[cluster]);
      const auto next = std::ranges::min_element(
          waiting, {}, [&](std::size_t cluster) { return closest[cluster].squared_distance; });
      newest = *next;
      waiting.erase(next);
      // Ions and waters would lead each other away from the solute.
      constexpr std::size_t smallest_solute = 5;
      anchors = members_[newest].size() < smallest_solute ? std::vector<std::size_t>()
                                                          : samples_of(newest);
      join(closest[newest], true);
    }
  }

 private:
  /// One round of Borůvka's algorithm. The largest cluster need not search: the others find it.
  bool join_closest_contacts(const ContactGrid& grid, bool among_images) {
    constexpr double reach = contact_distance * contact_distance;
    const std::size_t skipped = largest();
    std::vector<Approach> contacts;
    for (std::size_t cluster = 0; cluster < members_.size(); ++cluster) {
      if (cluster == skipped) continue;
      Approach closest;
      for (const std::size_t own : members_[cluster]) {
        grid.around(positions_[own], [&](std::size_t other) {
          if (cluster_of_[other] != cluster) consider(own, other, among_images, closest);
        });
        // Where nothing moves, any contact is as good as the closest.
        if (!among_images && closest.squared_distance < reach) break;
      }
      if (closest.squared_distance < reach) contacts.push_back(closest);
    }
    std::ranges::stable_sort(contacts, {}, &Approach::squared_distance);
    for (const Approach& contact : contacts) join(contact, among_images);
    return !contacts.empty();
  }

  void approach(std::size_t cluster, std::span<const std::size_t> anchors,
                Approach& closest) const {
    if (anchors.empty()) return;
    for (const std::size_t own : samples_of(cluster)) {
      for (const std::size_t other : anchors) consider(own, other, true, closest);
    }
  }

  void consider(std::size_t own, std::size_t other, bool among_images, Approach& closest) const {
    Point difference = positions_[own] - positions_[other];
    if (among_images) difference += lattice_.shift_to_nearest(difference);
    const double squared_distance = norm2(difference);
    if (squared_distance < closest.squared_distance) closest = {squared_distance, own, other};
  }

  void join(Approach pair, bool among_images) {
    if (cluster_of_[pair.own] == cluster_of_[pair.other]) return;
    if (among_images && pair.squared_distance < overlap_distance * overlap_distance) {
      throw InputError(fmt::format(
          "{}: atom {} overlaps a periodic image of atom {}, so the unit cell does not belong to "
          "these coordinates. Correct the cell, or remove it if the system is not periodic",
          where_.frame, where_.serial(pair.own), where_.serial(pair.other)));
    }
    if (members_[cluster_of_[pair.own]].size() > members_[cluster_of_[pair.other]].size()) {
      std::swap(pair.own, pair.other);
    }
    const Point shift =
        among_images ? lattice_.shift_to_nearest(positions_[pair.own] - positions_[pair.other])
                     : Point{};
    const std::size_t target = cluster_of_[pair.other];
    for (const std::size_t atom : std::exchange(members_[cluster_of_[pair.own]], {})) {
      positions_[atom] += shift;
      cluster_of_[atom] = target;
      members_[target].push_back(atom);
    }
    --count_;
  }

  std::size_t largest() const {
    return std::ranges::max_element(members_, {}, std::ranges::size) - members_.begin();
  }

  std::vector<std::size_t> samples_of(std::size_t cluster) const {
    constexpr std::size_t most_samples = 256;
    const std::vector<std::size_t>& atoms = members_[cluster];
    std::vector<std::size_t> samples;
    for (std::size_t k = 0; k < atoms.size(); k += atoms.size() / most_samples + 1) {
      samples.push_back(atoms[k]);
    }
    return samples;
  }

  std::span<Point> positions_;
  const Lattice& lattice_;
  FramePlace where_;
  std::vector<std::size_t> cluster_of_;
  std::vector<std::vector<std::size_t>> members_;  // empty once it has joined another
  std::size_t count_;
};

}  // namespace

void gather_molecules(std::span<Point> positions, std::span<const std::size_t> molecules,
                      const Lattice& lattice, const FramePlace& where) {
  if (std::ranges::max(molecules) == 0) return;
  Clusters clusters(positions, molecules, lattice, where);
  // Moving by lattice vectors changes no atom's bin.
  const ContactGrid grid(positions, lattice);
  for (const bool among_images : {false, true}) clusters.join_touching(among_images, grid);
  clusters.join_distant();
}

bool are_together(std::vector<Point> positions, std::span<const std::size_t> molecules,
                  const Lattice& lattice) {
  return Clusters(positions, molecules, lattice, {})
      .join_touching(false, ContactGrid(positions, lattice));
}

bool fill_without_overlap(std::span<const Point> positions, const Lattice& lattice) {
  constexpr double most_volume_per_atom = 15;  // Å^3; water has 10
  constexpr double least_distance = 1.2;       // in Å, of atoms without a bond
  constexpr std::size_t largest_residue = 64;  // a shorter bond is within one, and may be wrapped
  if (lattice.volume() > most_volume_per_atom * positions.size()) return false;
  const ContactGrid grid(positions, lattice);
  bool overlaps = false;
  for (std::size_t own = 0; own < positions.size() && !overlaps; ++own) {
    grid.around(positions[own], [&](std::size_t other) {
      if (other + largest_residue > own) return;
      const Point difference = positions[own] - positions[other];
      const Point shift = lattice.shift_to_nearest(difference);
      overlaps |= norm2(shift) > 0 && norm(difference + shift) < least_distance;
    });
  }
  return !overlaps;
}

}  // namespace inlace::molecule
