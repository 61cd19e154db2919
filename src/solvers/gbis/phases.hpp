#pragma once

// The three phases as jobs for the pair engine, each with the arrays that it fills. They take
// arguments that have been checked, and know nothing of each other. The first also takes a batch of
// frames; frame_phases.hpp has what follows it then.

#include <cmath>
#include <cstdint>
#include <optional>
#include <tuple>
#include <utility>

#include "inlace/gbis.hpp"
#include "inlace/plan.hpp"
#include "inlace/reducers.hpp"
#include "solvers/gbis/energy.hpp"
#include "solvers/gbis/lcpo.hpp"
#include "solvers/gbis/system.hpp"

namespace inlace::gbis {

/// The sum over those of `domain`'s pairs that are closer than `radius`.
template <class T, class Pairs>
auto plan_sum_within(double radius, const System<T>& system, const Domain& domain, Pairs pairs) {
  if (std::isinf(radius)) return std::move(pairs).over(domain).plan(Sum());
  return std::move(pairs).over(domain).cutoff({.radius = radius, .skin = system.skin}).plan(Sum());
}

/// What each atom's partners in a Domain add to its descreening integral.
template <class T>
class IntegralSum {
 public:
  IntegralSum(const System<T>& system, const Domain& domain);

  void run();
  const Array<T>& integrals() const { return integrals_; }

 private:
  const System<T>& system_;
  Array<T> integrals_;
  SumPlan<Array<T>> integrate_;
};

/// From descreening integrals to Born radii.
template <class T>
class RadiiMap {
 public:
  explicit RadiiMap(const System<T>& system);

  void run(const View<T>& integrals);
  const Array<T>& radii() const { return radii_; }
  /// The derivative of each radius by its integral.
  const Array<T>& slopes() const { return slopes_; }

 private:
  const System<T>& system_;
  Array<T> radii_, slopes_;
  MapPlan<std::tuple<Array<T>, Array<T>>> rescale_;
};

template <class T>
class RadiiPhase {
 public:
  explicit RadiiPhase(const System<T>& system);

  void run();

  const Array<T>& integrals() const { return sum_.integrals(); }
  const Array<T>& radii() const { return map_.radii(); }
  const Array<T>& slopes() const { return map_.slopes(); }
  std::size_t count_capped() const;

 private:
  const System<T>& system_;
  IntegralSum<T> sum_;
  RadiiMap<T> map_;
  SumPlan<std::int64_t> count_equal_;
};

/// The energy of a pair under the system's conventions. Its numbers are a kernel's arguments.
struct PairModel {
  math::Real solute_coulomb, solvent_coulomb, kappa, inverse_cutoff2;

  /// Calls a plan with `inputs`, and then these four.
  template <class Plan, class Results, class... Inputs>
  static void run(const Plan& plan, const Conventions& used, Results&& results,
                  const Inputs&... inputs) {
    plan.into(
        std::forward<Results>(results), inputs..., used.coulomb_constant / used.solute_dielectric,
        used.coulomb_constant / used.solvent_dielectric, used.kappa, 1 / math::square(used.cutoff));
  }

  template <class T>
  PairEnergy energy(const System<T>& system, math::Real r2, math::Real charges, math::Real radius_i,
                    math::Real radius_j) const {
    const Conventions& used = system.conventions;
    const bool has_slow_subnormals =
        !system.molecule.device().info().is_gpu && !system.options.fast;
    const Solvent solvent{solute_coulomb, solvent_coulomb,
                          used.kappa > 0 ? std::optional(kappa) : std::nullopt};
    const PairEnergy pair =
        pair_energy(r2, charges, radius_i, radius_j, solvent, has_slow_subnormals);
    return used.switching ? pair.switched(switching(r2, inverse_cutoff2)) : pair;
  }
};

template <class T>
class EnergyPhase {
 public:
  using Vector = math::Vec<T, 3>;

  /// `radii` only shows its kind.
  EnergyPhase(const System<T>& system, const View<T>& radii);

  void run(const View<T>& radii);

  const Array<T>& derivatives() const { return ace_ ? ace_->derivatives : derivatives_; }
  const Array<Vector>& forces() const { return lcpo_ ? lcpo_->forces : forces_; }
  Energy sum_energy() const;

 private:
  struct AceTerm {
    Array<T> energies;
    Array<T> derivatives;  ///< of the polar and the surface energy together
    MapPlan<std::tuple<Array<T>, Array<T>>> add;
  };
  struct LcpoTerm {
    Lcpo<T> surface;
    Array<Vector> forces;  ///< likewise
    MapPlan<Array<Vector>> add;
  };

  const System<T>& system_;
  Array<T> pair_energies_, derivatives_;
  Array<Vector> forces_;
  SumPlan<std::tuple<Array<T>, Array<T>, Array<Vector>>> interact_;
  SumPlan<T> sum_;
  std::optional<AceTerm> ace_;
  std::optional<LcpoTerm> lcpo_;
};

template <class T>
class ForcePhase {
 public:
  using Vector = math::Vec<T, 3>;

  /// `derivatives` only shows its kind. `slopes` is kept, and read by every run.
  ForcePhase(const System<T>& system, const View<T>& derivatives, const View<T>& slopes);

  /// The forces through the radii, alone or added to the direct forces.
  void run(const View<T>& derivatives);
  void run(const View<T>& derivatives, const View<Vector>& direct_forces);

  const Array<Vector>& forces() const { return forces_; }

 private:
  void sum_into(Array<Vector>& forces, const View<T>& derivatives) const;

  const System<T>& system_;
  View<T> slopes_;
  Array<Vector> indirect_forces_, forces_;
  SumPlan<Array<Vector>> pull_;
  MapPlan<Array<Vector>> add_;
};

}  // namespace inlace::gbis
