// Checks the arguments and the order of calls. The work is in phases.cpp.

#include <fmt/core.h>

#include <string_view>

#include "inlace/gbis.hpp"
#include "solvers/gbis/phases.hpp"
#include "solvers/gbis/sharing.hpp"

namespace inlace::gbis {
namespace {

template <class T>
Options resolved(Options options, std::size_t atoms, const Conventions& used) {
  constexpr Precision precision = std::is_same_v<T, float> ? Precision::f32 : Precision::f64;
  if (options.precision.value_or(precision) != precision) {
    throw InputError(
        "a gbis::Plan<float> works in f32 and a gbis::Plan<double> in f64: leave "
        "Options::precision unset");
  }
  options.precision = precision;
  if (!options.device) options.device = options.communicator.device({}, precision);
  if (!is_worth_sharing(atoms, used)) options.communicator = {};
  return options;
}

/// The steps whose results belong to the present positions.
struct Progress {
  bool positions = false;
  bool radii = false;
  bool energy = false;
  bool forces = false;
};

void require(bool is_done, std::string_view call, std::string_view step) {
  if (is_done) return;
  throw InputError(fmt::format(
      "{}() needs {}(), which has not run or was followed by an earlier step: call it first", call,
      step));
}

void require_one_per_atom(std::size_t count, std::size_t atoms, std::string_view what) {
  if (count == atoms) return;
  throw InputError(fmt::format("the plan has {} atoms, but was given {} {}", atoms, count, what));
}

}  // namespace

template <class T>
class Plan<T>::State {
 public:
  State(std::span<const Atom> atoms, const Settings& settings, const Conventions& used,
        const Options& options, Communicator ranks)
      : communicator(std::move(ranks)),
        system{used, settings.skin, options, {atoms, used, options}},
        radii(system),
        energy(system, radii.radii()),
        forces(system, energy.derivatives(), radii.slopes()) {}

  template <class Positions>
  void set_positions(const Positions& positions) {
    communicator.together([&] {
      done = {};
      require_one_per_atom(positions.size(), system.molecule.size(), "positions");
      system.molecule.set_positions(positions);
      done.positions = true;
    });
  }

  /// It passes errors on, also where the phases are not shared.
  Communicator communicator;
  System<T> system;
  RadiiPhase<T> radii;
  EnergyPhase<T> energy;
  ForcePhase<T> forces;
  /// A step is struck off before it runs, so that one which throws leaves no results.
  Progress done;
};

template <class T>
Plan<T>::Plan(std::span<const Atom> atoms, const Settings& settings, const Options& options)
    : state_(options.communicator.together([&] {
        const Conventions used = gbis::conventions(settings);
        return std::make_unique<State>(
            atoms, settings, used, resolved<T>(options, atoms.size(), used), options.communicator);
      })) {}

template <class T>
Plan<T>::Plan(Plan&&) noexcept = default;
template <class T>
Plan<T>& Plan<T>::operator=(Plan&&) noexcept = default;
template <class T>
Plan<T>::~Plan() = default;

template <class T>
std::size_t Plan<T>::size() const {
  return state_->system.molecule.size();
}

template <class T>
const Device& Plan<T>::device() const {
  return state_->system.molecule.device();
}

template <class T>
const Conventions& Plan<T>::conventions() const {
  return state_->system.conventions;
}

template <class T>
void Plan<T>::set_positions(std::span<const math::Vec<double, 3>> positions) {
  state_->set_positions(positions);
}

template <class T>
void Plan<T>::set_positions(const View<Vector>& positions) {
  state_->set_positions(positions);
}

template <class T>
void Plan<T>::compute_born_radii() {
  Progress& done = state_->done;
  require(done.positions, "compute_born_radii", "set_positions");
  done = {.positions = true};
  state_->communicator.together([&] { state_->radii.run(); });
  done.radii = true;
}

template <class T>
void Plan<T>::compute_energy() {
  require(state_->done.radii, "compute_energy", "compute_born_radii");
  compute_energy(state_->radii.radii());
}

template <class T>
void Plan<T>::compute_energy(const View<T>& born_radii) {
  Progress& done = state_->done;
  require(done.positions, "compute_energy", "set_positions");
  done.energy = done.forces = false;
  require_one_per_atom(born_radii.size(), size(), "Born radii");
  state_->communicator.together([&] { state_->energy.run(born_radii); });
  done.energy = true;
}

template <class T>
void Plan<T>::compute_forces() {
  require(state_->done.energy, "compute_forces", "compute_energy");
  compute_forces(state_->energy.derivatives());
}

template <class T>
void Plan<T>::compute_forces(const View<T>& energy_derivatives) {
  Progress& done = state_->done;
  require(done.radii, "compute_forces", "compute_born_radii");
  done.forces = false;
  require_one_per_atom(energy_derivatives.size(), size(), "energy derivatives");
  state_->communicator.together([&] {
    if (done.energy) {
      state_->forces.run(energy_derivatives, state_->energy.forces());
    } else {
      state_->forces.run(energy_derivatives);
    }
  });
  done.forces = true;
}

template <class T>
void Plan<T>::evaluate(std::span<const math::Vec<double, 3>> positions) {
  set_positions(positions);
  compute_born_radii();
  compute_energy();
  compute_forces();
}

template <class T>
void Plan<T>::evaluate(const View<Vector>& positions) {
  set_positions(positions);
  compute_born_radii();
  compute_energy();
  compute_forces();
}

template <class T>
const View<T>& Plan<T>::born_radii() const {
  require(state_->done.radii, "born_radii", "compute_born_radii");
  return state_->radii.radii();
}

template <class T>
const View<T>& Plan<T>::energy_derivatives() const {
  require(state_->done.energy, "energy_derivatives", "compute_energy");
  return state_->energy.derivatives();
}

template <class T>
auto Plan<T>::direct_forces() const -> const View<Vector>& {
  require(state_->done.energy, "direct_forces", "compute_energy");
  return state_->energy.forces();
}

template <class T>
auto Plan<T>::forces() const -> const View<Vector>& {
  require(state_->done.forces, "forces", "compute_forces");
  return state_->forces.forces();
}

template <class T>
Energy Plan<T>::energy() const {
  require(state_->done.energy, "energy", "compute_energy");
  return state_->energy.sum_energy();
}

template <class T>
std::size_t Plan<T>::capped_atoms() const {
  require(state_->done.radii, "capped_atoms", "compute_born_radii");
  return state_->radii.count_capped();
}

template class Plan<float>;
template class Plan<double>;

}  // namespace inlace::gbis
