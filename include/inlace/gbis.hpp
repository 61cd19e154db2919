#pragma once

// Generalized Born implicit solvent: Born radii, solvation energy and forces. Units are Å, e,
// kcal/mol, mol/L and K. docs/gbis.md states the model.

#include <cstddef>
#include <memory>
#include <optional>
#include <span>
#include <string>

#include "inlace/array.hpp"
#include "inlace/math/vec.hpp"
#include "inlace/options.hpp"

namespace inlace::gbis {

enum class Model {
  namd,  ///< obc2 with NAMD's cutoffs, switching and cap on the Born radii
  obc2,  ///< Onufriev, Bashford and Case, Proteins 55, 383 (2004), model II; Amber's igb = 5
  obc1,  ///< their model I; igb = 2
  hct,   ///< Hawkins, Cramer and Truhlar, Chem. Phys. Lett. 246, 122 (1995); igb = 1
  gbn2,  ///< Nguyen, Roe and Simmerling, J. Chem. Theory Comput. 9, 2020 (2013); igb = 8
};

/// The nonpolar term.
enum class Surface {
  none,
  ace,   ///< Schaefer, Bartels and Karplus, J. Mol. Biol. 284, 835 (1998)
  lcpo,  ///< Weiser, Shenkin and Still, J. Comput. Chem. 20, 217 (1999); Amber's gbsa = 1
};

/// Of a carbon, a nitrogen or an oxygen.
enum class Bonding { sp3, sp2, carboxylate };

/// What `gbn2` and `lcpo` take an atom's parameters from.
struct AtomType {
  int atomic_number = 0;  ///< zero if unknown
  bool is_nucleic = false;
  // Only `lcpo` needs these two.
  Bonding bonding = Bonding::sp3;
  std::optional<int> heavy_neighbors = std::nullopt;  ///< the bonded atoms other than hydrogens
};

/// A prmtop's own radius and screening factor, which molecule::load keeps beside NAMD's.
struct AmberRadius {
  double radius = 0;  ///< zero if the file has none that can be used
  double screening = 0;
  double loaded_radius = 0;  ///< Atom::radius as it was loaded
  double loaded_screening = 0;
};

struct Atom {
  double charge = 0;
  double radius = 0;     ///< above Conventions::radius_offset
  double screening = 0;  ///< scales the ball with which this atom displaces solvent around others
  /// Amber's models take this instead, unless the caller has changed the radius or the screening
  /// factor of any atom that has it.
  std::optional<AmberRadius> amber = std::nullopt;
  /// molecule::load sets it. `gbn2` has its own screening factor for each.
  std::optional<AtomType> type = std::nullopt;
};

/// An option that is unset takes the model's default. Infinity turns a cutoff off, and only `namd`
/// takes a finite one.
struct Settings {
  Model model = Model::namd;
  std::optional<double> cutoff;             ///< of the pair energy; 16 for `namd`
  std::optional<double> alpha_cutoff;       ///< of the Born radii; 15 for `namd`
  std::optional<double> ion_concentration;  ///< 0.2 for `namd`, else 0
  std::optional<double> temperature;        ///< 300 for `namd`, else 298.15; it only sets kappa
  double solvent_dielectric = 78.5;
  double solute_dielectric = 1;
  /// Scales a pair's energy by (1 - r^2 / cutoff^2)^2, so that it reaches zero at the cutoff.
  bool switching = true;
  /// Short for Surface::ace, where `surface` is none.
  bool surface_term = false;
  std::optional<double> skin;  ///< of the neighbour lists, as in inlace::Cutoff
  /// In kcal Å/mol/e^2. This is NAMD's; Amber's is 332.0522.
  double coulomb_constant = 332.0636;
  /// Where Amber's models end the Born integral. By default nowhere; in Amber at 25.
  std::optional<double> rgbmax;
  Surface surface = Surface::none;
  std::optional<double> surface_tension;  ///< in kcal/mol/Å^2; 0.0054 for `ace`, 0.005 for `lcpo`
};

/// Every number that a calculation uses, for comparison with another program.
struct Conventions {
  Model model;
  double cutoff;             ///< infinity if off
  double alpha_cutoff;       ///< infinity if off
  double descreening_reach;  ///< the Born integral ends here: alpha_cutoff - 1.728, or rgbmax
  bool switching;            ///< false without a cutoff
  double ion_concentration;
  double temperature;
  double solvent_dielectric;
  double solute_dielectric;
  double kappa;  ///< the inverse Debye length, in 1/Å
  double coulomb_constant;
  double radius_offset;
  /// `namd` caps Born radii at this. `hct` gives it to an atom whose radius would not be positive.
  /// Infinity for the other models.
  double radius_cap;
  /// In tanh(delta psi - beta psi^2 + gamma psi^3). Zero for `hct`, and for `gbn2`, where they go
  /// by the atom's type.
  double delta, beta, gamma;
  Surface surface;
  bool surface_term;       ///< whether that is any
  double surface_tension;  ///< kcal/mol/Å^2; zero without the surface term
  double probe_radius;
};

/// Throws InputError for settings that make no sense, or that the model does not take.
Conventions conventions(const Settings& settings);

/// A message if some atoms get parameters that were not made for them. Throws InputError if they
/// cannot get any.
std::optional<std::string> warning_about(std::span<const Atom> atoms, const Settings& settings);

struct Energy {
  double polar = 0;    ///< without the Coulomb energy in vacuum
  double surface = 0;  ///< zero without a Surface

  double total() const { return polar + surface; }
};

/// A molecule on a device, with its kernels and all its memory. T is float or double. After the
/// first evaluation, new positions compile nothing and reuse that memory.
///
/// Set positions, then run the three phases in order. A step discards the results of the steps
/// after it, and a phase or a result that lacks what comes before it throws InputError. Views that
/// are passed in must be on the plan's device and hold one record per atom; they are read by the
/// work that the call queues, and not kept. Calls wait for the device only for a cutoff or for data
/// on the host. One thread at a time may use a plan.
template <class T>
class Plan {
 public:
  using Vector = math::Vec<T, 3>;

  /// Throws InputError for bad settings, a bad atom, or a precision in `options` other than T's.
  explicit Plan(std::span<const Atom> atoms, const Settings& settings = {},
                const Options& options = {});
  Plan(Plan&&) noexcept;
  Plan& operator=(Plan&&) noexcept;
  ~Plan();

  std::size_t size() const;
  const Device& device() const;
  const Conventions& conventions() const;

  /// Centres the positions before rounding them to T. One that is not finite is an InputError.
  void set_positions(std::span<const math::Vec<double, 3>> positions);
  /// Copies the positions as they are. If one is not finite, the results that depend on it are NaN,
  /// unless a search for neighbours throws InputError first.
  void set_positions(const View<Vector>& positions);

  /// Phase 1: born_radii().
  void compute_born_radii();

  /// Phase 2: energy(), energy_derivatives() and direct_forces().
  void compute_energy();
  /// The same from the caller's Born radii, which need no phase 1.
  void compute_energy(const View<T>& born_radii);

  /// Phase 3: forces(). It needs phase 1 even after phase 2 on the caller's radii, since it follows
  /// how the model's own radii change as atoms move.
  void compute_forces();
  /// The same from the caller's dE/da, which may include terms of the caller's own. If phase 2 has
  /// not run, forces() is the force through the radii alone.
  void compute_forces(const View<T>& energy_derivatives);

  /// Sets the positions and runs the three phases.
  void evaluate(std::span<const math::Vec<double, 3>> positions);
  void evaluate(const View<Vector>& positions);

  // The plan owns these arrays. They keep their addresses, and their phase overwrites them.
  const View<T>& born_radii() const;
  const View<T>& energy_derivatives() const;  ///< dE/da, for each Born radius a
  const View<Vector>& direct_forces() const;  ///< the forces if the Born radii were constants
  const View<Vector>& forces() const;

  /// Sums the energy, and waits for the device.
  Energy energy() const;

  /// How many Born radii phase 1 set to Conventions::radius_cap. While `namd` has any, its forces
  /// are not the gradient of its energy, as in NAMD. Waits for the device.
  std::size_t capped_atoms() const;

 private:
  class State;
  std::unique_ptr<State> state_;
};

extern template class Plan<float>;
extern template class Plan<double>;

}  // namespace inlace::gbis
