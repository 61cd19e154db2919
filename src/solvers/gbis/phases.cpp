// A pair function here says what atom i gets from atom j. It is the engine that finds neighbours,
// and that shares the work between the two ends of a pair.
//
// Settings are arguments of the kernels and not literals in them, so other values compile nothing.

#include "solvers/gbis/phases.hpp"

#include <cmath>
#include <functional>
#include <utility>

#include "inlace/pairs.hpp"
#include "inlace/reduce.hpp"
#include "solvers/gbis/born_radius.hpp"
#include "solvers/gbis/descreening.hpp"
#include "solvers/gbis/energy.hpp"

namespace inlace::gbis {
namespace {

using math::Real;
using Position = math::Vec<Real, 3>;
using BallRecord = math::Vec<Real, 2>;

Ball ball_of(const BallRecord& record) { return {record[0], record[1]}; }

/// A number that takes part in the formula only if `is_used`.
std::optional<Real> only_if(bool is_used, Real number) {
  return is_used ? std::optional(number) : std::nullopt;
}

template <class T>
Descreening descreening_of(const System<T>& system, Real reach, const auto& necks) {
  const Conventions& used = system.conventions;
  return {used.model, *system.options.precision, !system.molecule.device().info().is_gpu,
          only_if(std::isfinite(used.descreening_reach), reach),
          [necks](math::Int place) { return entry(necks, place); }};
}

template <class T, class Pairs>
auto plan_descreening_sum(const System<T>& system, const Domain& domain, Pairs pairs) {
  const double radius =
      descreening_cutoff(system.conventions, system.molecule.largest_screening_radius());
  // A ball inside its own atom adds exactly zero, which is cheaper than testing every pair for it.
  const bool skips_self = system.molecule.may_descreen_itself();
  return plan_sum_within(radius, system, domain,
                         skips_self ? std::move(pairs).skip_self() : std::move(pairs));
}

template <class T>
auto plan_integrals(const System<T>& system, const Domain& domain) {
  const auto integral = [&](Position xi, BallRecord ball_i, Position xj, BallRecord ball_j,
                            Real reach, auto necks) {
    return descreening_of(system, reach, necks)
        .integral(norm2(xi - xj), ball_of(ball_i), ball_of(ball_j));
  };
  const auto& x = system.molecule.positions();
  const auto& balls = system.molecule.balls();
  return plan_descreening_sum(system, domain,
                              pairs(system.options, integral, rows(x, balls), cols(x, balls), 0.0,
                                    lookup(system.molecule.necks())));
}

template <class T>
auto plan_rescaling(const System<T>& system, const Array<T>& integrals) {
  const auto rescale = [&](Real integral, BallRecord ball, math::Vec<Real, 3> rescaling,
                           Real offset, Real cap) {
    const Real p = ball_of(ball).p;
    const BornRadius born =
        system.conventions.model == Model::hct
            ? hct_radius(integral, p, cap)
            : obc_radius(integral, p, {offset, cap, rescaling[0], rescaling[1], rescaling[2]});
    return std::tuple(born.radius, born.slope);
  };
  return map_plan(system.options, rescale, system.molecule.by_frame(integrals),
                  system.molecule.balls(), system.molecule.rescalings(), 0.0, 0.0);
}

/// An atom meets itself here, which gives its self energy.
template <class T>
auto plan_interactions(const System<T>& system, const View<T>& radii) {
  const Conventions& used = system.conventions;
  const auto interact = [&](Position xi, Real qi, Real ai, Position xj, Real qj, Real aj,
                            Real solute_coulomb, Real solvent_coulomb, Real kappa,
                            Real inverse_cutoff2) {
    const Position offset = xi - xj;
    const PairModel model{solute_coulomb, solvent_coulomb, kappa, inverse_cutoff2};
    const PairEnergy pair = model.energy(system, norm2(offset), qi * qj, ai, aj);
    return std::tuple(pair.energy, pair.by_radius, -pair.by_distance * offset);
  };
  const auto& x = system.molecule.positions();
  const auto& q = system.molecule.charges();
  return plan_sum_within(
      used.cutoff, system, system.pairs,
      pairs(system.options, interact, rows(x, q, radii), cols(x, q, radii), 0.0, 0.0, 0.0, 0.0));
}

std::tuple<Real, Real> add_surface(Real polar_derivative, Real born_radius, BallRecord ball,
                                   Real offset, Real tension, Real probe) {
  const SurfaceEnergy surface =
      surface_energy(ball_of(ball).p + offset, born_radius, tension, probe);
  return {surface.energy, polar_derivative + surface.by_radius};
}

/// Moving either atom changes both their integrals, each weighted by dE/da times da/dI.
template <class T>
auto plan_indirect_forces(const System<T>& system, const View<T>& derivatives,
                          const View<T>& slopes) {
  const auto pull = [&](Position xi, BallRecord ball_i, Real derivative_i, Real slope_i,
                        Position xj, BallRecord ball_j, Real derivative_j, Real slope_j, Real reach,
                        auto necks) {
    const Descreening descreening = descreening_of(system, reach, necks);
    const Position offset = xi - xj;
    const Real r2 = norm2(offset);
    const Real by_distance =
        derivative_i * slope_i * descreening.slope(r2, ball_of(ball_i), ball_of(ball_j)) +
        derivative_j * slope_j * descreening.slope(r2, ball_of(ball_j), ball_of(ball_i));
    return -by_distance * offset;
  };
  const auto& x = system.molecule.positions();
  const auto& balls = system.molecule.balls();
  return plan_descreening_sum(
      system, system.pairs,
      pairs(system.options, pull, rows(x, balls, derivatives, slopes),
            cols(x, balls, derivatives, slopes), 0.0, lookup(system.molecule.necks())));
}

}  // namespace

template <class T>
IntegralSum<T>::IntegralSum(const System<T>& system, const Domain& domain)
    : system_(system),
      integrals_(system.template per_atom<T>()),
      integrate_(plan_integrals(system, domain)) {}

template <class T>
void IntegralSum<T>::run() {
  const auto& x = system_.molecule.positions();
  const auto& balls = system_.molecule.balls();
  integrate_.into(integrals_, rows(x, balls), cols(x, balls), system_.conventions.descreening_reach,
                  lookup(system_.molecule.necks()));
}

template <class T>
RadiiMap<T>::RadiiMap(const System<T>& system)
    : system_(system),
      radii_(system.template per_atom<T>()),
      slopes_(system.template per_atom<T>()),
      rescale_(plan_rescaling(system, radii_)) {}

template <class T>
void RadiiMap<T>::run(const View<T>& integrals) {
  const Conventions& used = system_.conventions;
  rescale_.into(std::tie(radii_, slopes_), system_.molecule.by_frame(integrals),
                system_.molecule.balls(), system_.molecule.rescalings(), used.radius_offset,
                used.radius_cap);
}

template <class T>
RadiiPhase<T>::RadiiPhase(const System<T>& system)
    : system_(system),
      sum_(system, system.pairs),
      map_(system),
      count_equal_(reduce(system.options, std::equal_to(), radii(), 0.0).plan(Sum())) {}

template <class T>
void RadiiPhase<T>::run() {
  sum_.run();
  map_.run(sum_.integrals());
}

template <class T>
std::size_t RadiiPhase<T>::count_capped() const {
  const double cap = system_.conventions.radius_cap;
  return std::isinf(cap) ? 0 : static_cast<std::size_t>(count_equal_(radii(), cap));
}

template <class T>
EnergyPhase<T>::EnergyPhase(const System<T>& system, const View<T>& radii)
    : system_(system),
      pair_energies_(system.template per_atom<T>()),
      derivatives_(system.template per_atom<T>()),
      forces_(system.template per_atom<Vector>()),
      interact_(plan_interactions(system, radii)),
      sum_(reduce(system.options, std::identity(), pair_energies_).plan(Sum())) {
  if (!system.molecule.spheres().empty()) {
    lcpo_.emplace(LcpoTerm{{system, Lcpo<T>::Goal::forces},
                           system.template per_atom<Vector>(),
                           map_plan(system.options, std::plus(), forces_, forces_)});
  }
  if (system.conventions.surface != Surface::ace) return;
  ace_.emplace(AceTerm{system.template per_atom<T>(), system.template per_atom<T>(),
                       map_plan(system.options, add_surface, derivatives_, radii,
                                system.molecule.balls(), 0.0, 0.0, 0.0)});
}

template <class T>
void EnergyPhase<T>::run(const View<T>& radii) {
  const Conventions& used = system_.conventions;
  const auto& x = system_.molecule.positions();
  const auto& q = system_.molecule.charges();
  PairModel::run(interact_, used, std::tie(pair_energies_, derivatives_, forces_),
                 rows(x, q, radii), cols(x, q, radii));
  if (lcpo_) {
    lcpo_->surface.run();
    lcpo_->add.into(lcpo_->forces, forces_, lcpo_->surface.forces());
    // Here, and not with the energy, which a caller who wants forces need never ask for.
    if (!std::isfinite(sum_(lcpo_->surface.energies()))) {
      if (const auto fault = lcpo_->surface.fault(0)) throw InputError(*fault);
    }
  }
  if (!ace_) return;
  ace_->add.into(std::tie(ace_->energies, ace_->derivatives), derivatives_, radii,
                 system_.molecule.balls(), used.radius_offset, used.surface_tension,
                 used.probe_radius);
}

template <class T>
Energy EnergyPhase<T>::sum_energy() const {
  const double surface = ace_    ? sum_(ace_->energies)
                         : lcpo_ ? sum_(lcpo_->surface.energies())
                                 : 0.0;
  // Both atoms of a pair hold its whole energy.
  return {0.5 * sum_(pair_energies_), surface};
}

template <class T>
ForcePhase<T>::ForcePhase(const System<T>& system, const View<T>& derivatives,
                          const View<T>& slopes)
    : system_(system),
      slopes_(slopes),
      indirect_forces_(system.template per_atom<Vector>()),
      forces_(system.template per_atom<Vector>()),
      pull_(plan_indirect_forces(system, derivatives, slopes)),
      add_(map_plan(system.options, std::plus(), forces_, indirect_forces_)) {}

template <class T>
void ForcePhase<T>::run(const View<T>& derivatives) {
  sum_into(forces_, derivatives);
}

template <class T>
void ForcePhase<T>::run(const View<T>& derivatives, const View<Vector>& direct_forces) {
  sum_into(indirect_forces_, derivatives);
  add_.into(forces_, direct_forces, indirect_forces_);
}

template <class T>
void ForcePhase<T>::sum_into(Array<Vector>& forces, const View<T>& derivatives) const {
  const auto& x = system_.molecule.positions();
  const auto& balls = system_.molecule.balls();
  pull_.into(forces, rows(x, balls, derivatives, slopes_), cols(x, balls, derivatives, slopes_),
             system_.conventions.descreening_reach, lookup(system_.molecule.necks()));
}

template class IntegralSum<float>;
template class IntegralSum<double>;
template class RadiiMap<float>;
template class RadiiMap<double>;
template class RadiiPhase<float>;
template class RadiiPhase<double>;
template class EnergyPhase<float>;
template class EnergyPhase<double>;
template class ForcePhase<float>;
template class ForcePhase<double>;

}  // namespace inlace::gbis
