#include "solvers/gbis/lcpo.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <limits>
#include <numbers>

#include "inlace/math/loop.hpp"
#include "inlace/pairs.hpp"

namespace inlace::gbis {
namespace {

using math::Bool;
using math::Int;
using math::Real;
using Centre = math::Vec<Real, 3>;
using SphereRecord = math::Vec<Real, 6>;

/// A protein's buried atoms have up to about 70. One that fills its row of the table gives NaN,
/// which fault() explains.
constexpr std::int64_t most_neighbors = 128;

struct Sphere {
  explicit Sphere(const SphereRecord& record)
      : radius(record[0]),
        side(record[1]),
        p1(record[2]),
        p2(record[3]),
        p3(record[4]),
        p4(record[5]) {}

  Real radius, side, p1, p2, p3, p4;
};

/// Of two spheres, a and b.
class Overlap {
 public:
  Overlap(const Centre& offset, Real a, Real b)
      : r2_(norm2(offset)),
        inverse_r_(rsqrt(r2_)),
        a_(a),
        b_(b),
        skew_((a - b) * (a + b) * inverse_r_) {}

  /// Negative if they overlap.
  Real gap() const { return r2_ - square(a_ + b_); }
  /// The area of one that lies in the other, and its derivative by r, over r.
  Real of_a() const { return std::numbers::pi * a_ * (2 * a_ - r2_ * inverse_r_ - skew_); }
  Real of_b() const { return std::numbers::pi * b_ * (2 * b_ - r2_ * inverse_r_ + skew_); }
  Real slope_of_a() const { return std::numbers::pi * a_ * (skew_ * inverse_r_ - 1) * inverse_r_; }
  Real slope_of_b() const { return -std::numbers::pi * b_ * (skew_ * inverse_r_ + 1) * inverse_r_; }

 private:
  Real r2_, inverse_r_, a_, b_, skew_;
};

/// The sum of `term(k)`, a Vec of reals, for k below `count`.
template <std::size_t Width, class Term>
math::Vec<Real, Width> sum_up_to(Int count, const Term& term) {
  const auto add = [&](Int k, math::detail::State state) {
    const math::Vec<Real, Width> next = term(k);
    for (std::size_t n = 0; n < Width; ++n) state[n] = Real(state[n]) + next[n];
    return state;
  };
  const math::detail::State state = math::detail::repeat(count, {Width, Real(0)}, add);
  math::Vec<Real, Width> sums;
  for (std::size_t n = 0; n < Width; ++n) sums[n] = Real(state[n]);
  return sums;
}

/// How many of sphere i's row of the table to visit, which starts with the spheres that it
/// overlaps. One that touches only its own side has the same area apart, but a full row may have
/// left the other side out.
Int count_neighbors(bool is_binding, Int i, const SphereRecord& own, const auto& gaps,
                    const auto& neighbors, const auto& spheres) {
  const auto sums = sum_up_to<2>(most_neighbors, [&](Int slot) {
    const Int at = i * most_neighbors + slot;
    const Real overlaps = select(entry(gaps, at) < 0, 1.0, 0.0);
    const Real apart = fabs(Sphere(entry(spheres, entry(neighbors, at))).side - Sphere(own).side);
    return math::Vec{overlaps, overlaps * apart};
  });
  return math::Int(is_binding ? select(sums[1] > 0 || sums[0] == most_neighbors, sums[0], 0)
                              : sums[0]);
}

/// What the neighbour in one slot adds to sphere i's area, and to the gradient of all areas by i's
/// centre.
math::Vec<Real, 4> share_of_neighbor(bool is_binding, bool has_gradient, Int i, Int count, Int slot,
                                     const auto& neighbors, const auto& centres,
                                     const auto& spheres) {
  const auto neighbor = [&](Int at) { return entry(neighbors, i * most_neighbors + at); };
  const Centre xi = entry(centres, i);
  const Centre xj = entry(centres, neighbor(slot));
  const Sphere si(entry(spheres, i));
  const Sphere sj(entry(spheres, neighbor(slot)));
  const Overlap ij(xi - xj, si.radius, sj.radius);

  // Over the spheres that overlap both: the sum of A_jk, and the derivatives by A_ij and by A_ji.
  const math::Vec<Real, 3> shared = sum_up_to<3>(count, [&](Int other) {
    const Centre xk = entry(centres, neighbor(other));
    const Sphere sk(entry(spheres, neighbor(other)));
    const Overlap ik(xi - xk, si.radius, sk.radius);
    const Overlap jk(xj - xk, sj.radius, sk.radius);
    Bool counts = other != slot && jk.gap() < 0;
    if (is_binding) counts = counts && (si.side != sj.side || si.side != sk.side);
    const math::Vec terms{jk.of_a(), si.p4 * jk.of_a() + sk.p3 + sk.p4 * ik.of_b(),
                          sj.p4 * ik.of_a() + sk.p3 + sk.p4 * jk.of_b()};
    return each(terms, [&](Real term) { return select(counts, term, 0); });
  });

  const Real p2 = is_binding ? select(si.side != sj.side, si.p2, 0) : si.p2;
  const Real area = p2 * ij.of_a() + (si.p3 + si.p4 * ij.of_a()) * shared[0];
  const Real slope = (si.p2 + shared[1]) * ij.slope_of_a() + (sj.p2 + shared[2]) * ij.slope_of_b();
  const Centre gradient = has_gradient ? slope * (xi - xj) : Centre{0, 0, 0};
  const Real otherwise =
      select(count == most_neighbors, std::numeric_limits<double>::quiet_NaN(), 0);
  return each(math::Vec{area, gradient[0], gradient[1], gradient[2]}, [&](Real share) {
    return select(slot < count && count < most_neighbors, share, otherwise);
  });
}

/// The jobs are small, so every rank does them whole, and not in the shape of the sums over all
/// pairs.
Options own_options(Options options, Tuning::Skeleton skeleton = Tuning::Skeleton::automatic) {
  options.communicator = {};
  options.tuning = {.skeleton = skeleton};
  return options;
}

template <class T>
std::vector<std::int32_t> atoms_of_spheres(const Molecule<T>& molecule) {
  std::vector<std::int32_t> atoms;
  for (const LcpoSphere& sphere : molecule.spheres())
    atoms.push_back(static_cast<std::int32_t>(sphere.atom));
  return atoms;
}

template <class T>
std::vector<std::int32_t> spheres_of_atoms(const Molecule<T>& molecule) {
  std::vector<std::int32_t> places(molecule.size(), -1);
  std::int32_t place = 0;
  for (const LcpoSphere& sphere : molecule.spheres()) places[sphere.atom] = place++;
  return places;
}

template <class T>
std::vector<math::Vec<T, 6>> sphere_records(const System<T>& system, std::span<const T> sides) {
  std::vector<math::Vec<T, 6>> records;
  for (const auto& [atom, radius, p, is_borrowed] : system.molecule.spheres()) {
    const math::Vec<double, 6> exact{radius + system.conventions.probe_radius,
                                     sides.empty() ? 0 : sides[atom],
                                     p[0],
                                     p[1],
                                     p[2],
                                     p[3]};
    records.push_back(each(exact, [](double x) { return static_cast<T>(x); }));
  }
  return records;
}

}  // namespace

template <class T>
Lcpo<T>::Lcpo(const System<T>& system, Goal goal, std::span<const T> sides)
    : system_(system),
      goal_(goal),
      atoms_(system.molecule.device(), atoms_of_spheres(system.molecule)),
      spheres_(system.molecule.device(), sphere_records(system, sides)),
      places_(system.molecule.device(), spheres_of_atoms(system.molecule)),
      centres_(system.molecule.device(), system.molecule.frames() * spheres_.size()),
      gaps_(system.molecule.device(), most_neighbors * centres_.size()),
      neighbors_(system.molecule.device(), gaps_.size()),
      counts_(system.molecule.device(), centres_.size()),
      sums_(system.molecule.device(), centres_.size()),
      energies_(system.template per_atom<T>()),
      forces_(system.template per_atom<Vector>()),
      gather_(plan_gather()),
      list_(plan_list()),
      count_(plan_count()),
      sum_(plan_sum()),
      scatter_(plan_scatter()) {}

template <class T>
auto Lcpo<T>::plan_gather() const -> decltype(gather_) {
  const auto centre = [](Int atom, auto positions) { return entry(positions, atom); };
  return map_plan(own_options(system_.options), centre, atoms_,
                  lookup(system_.molecule.positions()));
}

template <class T>
auto Lcpo<T>::plan_list() const -> decltype(list_) {
  const auto gap = [](Centre xi, SphereRecord si, Centre xj, SphereRecord sj) {
    return Overlap(xi - xj, Sphere(si).radius, Sphere(sj).radius).gap();
  };
  const double largest =
      std::ranges::max(system_.molecule.spheres(), {}, &LcpoSphere::radius).radius;
  const auto centres = system_.molecule.by_frame(centres_);
  return pairs(own_options(system_.options), gap, rows(centres, spheres_), cols(centres, spheres_))
      .skip_self()
      .cutoff({.radius = 2 * (largest + system_.conventions.probe_radius), .skin = system_.skin})
      .plan(KSmallest{most_neighbors});
}

template <class T>
auto Lcpo<T>::plan_count() const -> decltype(count_) {
  const auto count = [&](Int i, SphereRecord own, auto gaps, auto neighbors, auto spheres) {
    return count_neighbors(goal_ == Goal::binding, i, own, gaps, neighbors, spheres);
  };
  const Molecule<T>& molecule = system_.molecule;
  return map_plan(own_options(system_.options), count, indices(spheres_.size()), spheres_,
                  lookup(molecule.by_frame(gaps_)), lookup(molecule.by_frame(neighbors_)),
                  lookup(spheres_));
}

/// Lanes over one sphere's slots share its count, and all that the loop reads.
template <class T>
auto Lcpo<T>::plan_sum() const -> decltype(sum_) {
  const auto share = [&](Int i, Int count, Int slot, auto neighbors, auto centres, auto spheres) {
    return share_of_neighbor(goal_ == Goal::binding, goal_ == Goal::forces, i, count, slot,
                             neighbors, centres, spheres);
  };
  const Molecule<T>& molecule = system_.molecule;
  return pairs(own_options(system_.options, Tuning::Skeleton::by_columns), share,
               rows(indices(spheres_.size()), molecule.by_frame(counts_)),
               cols(indices(most_neighbors)), lookup(molecule.by_frame(neighbors_)),
               lookup(molecule.by_frame(centres_)), lookup(spheres_))
      .plan(Sum());
}

template <class T>
auto Lcpo<T>::plan_scatter() const -> decltype(scatter_) {
  const auto of_atom = [&](Int place, auto sums, auto spheres, Real tension) {
    const Sphere sphere(entry(spheres, place));
    const Real alone =
        goal_ == Goal::binding ? 0 : sphere.p1 * 4 * std::numbers::pi * square(sphere.radius);
    const auto sum = each(entry(sums, place) + math::Vec<Real, 4>{alone, 0, 0, 0},
                          [&](Real x) { return select(place < 0, 0, tension * x); });
    return std::tuple(sum[0], -Centre{sum[1], sum[2], sum[3]});
  };
  return map_plan(own_options(system_.options), of_atom, places_,
                  lookup(system_.molecule.by_frame(sums_)), lookup(spheres_), 0.0);
}

template <class T>
void Lcpo<T>::run() {
  const Molecule<T>& molecule = system_.molecule;
  const auto centres = molecule.by_frame(centres_);
  const auto neighbors = molecule.by_frame(neighbors_);
  const Indices all = indices(spheres_.size());
  gather_.into(centres_, atoms_, lookup(molecule.positions()));
  list_.into(std::tie(gaps_, neighbors_), rows(centres, spheres_), cols(centres, spheres_));
  count_.into(counts_, all, spheres_, lookup(molecule.by_frame(gaps_)), lookup(neighbors),
              lookup(spheres_));
  sum_.into(sums_, rows(all, molecule.by_frame(counts_)), cols(indices(most_neighbors)),
            lookup(neighbors), lookup(centres), lookup(spheres_));
  scatter_.into(std::tie(energies_, forces_), places_, lookup(molecule.by_frame(sums_)),
                lookup(spheres_), system_.conventions.surface_tension);
}

template <class T>
std::optional<std::string> Lcpo<T>::fault(std::size_t frame,
                                          std::span<const std::size_t> in_file) const {
  const std::vector<LcpoSphere>& spheres = system_.molecule.spheres();
  const auto serial = [&](std::size_t sphere) {
    return 1 + (in_file.empty() ? spheres[sphere].atom : in_file[spheres[sphere].atom]);
  };
  const std::vector<Vector> centres = centres_.to_host();
  const std::vector<std::int64_t> counts = counts_.to_host();
  const std::vector<std::int64_t> neighbors = neighbors_.to_host();
  const std::size_t first = frame * spheres.size();
  for (std::size_t i = 0; i < spheres.size(); ++i) {
    if (counts[first + i] == most_neighbors) {
      return fmt::format(
          "atom {} (counting from 1) overlaps {} or more heavy atoms, too many for the lcpo "
          "surface; in a protein the most is about 70. Check that the positions are in Å, or "
          "choose the ace surface",
          serial(i), most_neighbors);
    }
    for (std::int64_t slot = 0; slot < counts[first + i]; ++slot) {
      const std::size_t j = neighbors[(first + i) * most_neighbors + slot];
      if (norm2(centres[first + i] - centres[first + j]) >= std::numeric_limits<T>::min()) continue;
      return fmt::format(
          "atoms {} and {} (counting from 1) are at the same position, where the lcpo surface has "
          "no value. Remove one of them, or choose the ace surface",
          serial(i), serial(j));
    }
  }
  return std::nullopt;
}

template class Lcpo<float>;
template class Lcpo<double>;

}  // namespace inlace::gbis
