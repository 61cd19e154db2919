// The frames are a batch, and not groups of one long array: a batch shares the atoms' parameters,
// and lets the engine visit each pair once for both its ends.

#include "solvers/gbis/frame_phases.hpp"

#include <functional>
#include <numeric>

#include "inlace/pairs.hpp"
#include "solvers/gbis/phases.hpp"

namespace inlace::gbis {
namespace {

using math::Real;
using Point = math::Vec<Real, 3>;

// A job here has the same arrays on both sides.
constexpr auto as_rows = []<class... Arrays>(Arrays&&... arrays) {
  return rows(std::forward<Arrays>(arrays)...);
};
constexpr auto as_cols = []<class... Arrays>(Arrays&&... arrays) {
  return cols(std::forward<Arrays>(arrays)...);
};

/// An array that a job has filled, with a number for each atom in each frame.
template <class T>
struct Term {
  const View<T>* values;  // null if the term is not in use
  double weight;          // a half, where both atoms of a pair hold its whole energy
};

/// Adds the terms up over runs of atoms. The host does that in double, in less time than it takes
/// to read the frames.
template <class T>
class AtomSums : public FrameJob {
 public:
  /// `starts` has the first atom of each run.
  AtomSums(const molecule::Topology& topology, const FrameSetup& setup,
           std::vector<std::size_t> starts)
      : system_{conventions(setup.settings),
                setup.settings.skin,
                setup.options,
                {topology.atoms, conventions(setup.settings), setup.options, setup.capacity}},
        bounds_(std::move(starts)),
        in_file_(topology.origin ? topology.origin->atoms : std::vector<std::size_t>()) {
    bounds_.push_back(topology.atoms.size());
  }

  std::size_t capacity() const final { return system_.molecule.frames(); }
  std::size_t width() const final { return (bounds_.size() - 1) * terms().size(); }

  void stage(std::size_t frame, std::span<const math::Vec<double, 3>> positions) final {
    system_.molecule.stage(frame, positions);
  }

  void launch() final {
    system_.molecule.upload();
    run();
  }

  void collect(std::span<double> rows) const final {
    const std::vector<Term<T>> all = terms();
    const std::size_t runs = bounds_.size() - 1;
    std::ranges::fill(rows, 0);
    for (std::size_t t = 0; t < all.size(); ++t) {
      if (all[t].values == nullptr) continue;
      const std::vector<T> values = all[t].values->to_host();
      for (std::size_t k = 0; k < rows.size() / all.size(); ++k) {
        const auto frame = values.begin() + k / runs * bounds_.back();
        rows[k * all.size() + t] =
            all[t].weight * std::reduce(frame + bounds_[k % runs], frame + bounds_[k % runs + 1],
                                        0.0, std::plus<double>());
      }
    }
  }

  std::optional<std::string> fault(std::size_t frame) const final {
    return lcpo() ? lcpo()->fault(frame, in_file_) : std::nullopt;
  }

 protected:
  const System<T>& system() const { return system_; }

 private:
  virtual void run() = 0;
  virtual std::vector<Term<T>> terms() const = 0;
  virtual const std::optional<Lcpo<T>>& lcpo() const = 0;

  System<T> system_;
  std::vector<std::size_t> bounds_;
  std::vector<std::size_t> in_file_;
};

/// Each atom's ACE term.
template <class T>
class AceEnergies {
 public:
  explicit AceEnergies(const System<T>& system)
      : system_(system),
        energies_(system.template per_atom<T>()),
        plan_(map_plan(system.options, of_atom, system.molecule.by_frame(energies_),
                       system.molecule.balls(), 0.0, 0.0, 0.0)) {}

  void run(const View<T>& radii) {
    const Conventions& used = system_.conventions;
    plan_.into(energies_, system_.molecule.by_frame(radii), system_.molecule.balls(),
               used.radius_offset, used.surface_tension, used.probe_radius);
  }
  const Array<T>& energies() const { return energies_; }

 private:
  static Real of_atom(Real born_radius, math::Vec<Real, 2> ball, Real offset, Real tension,
                      Real probe) {
    return surface_energy(ball[0] + offset, born_radius, tension, probe).energy;
  }

  const System<T>& system_;
  Array<T> energies_;
  MapPlan<Array<T>> plan_;
};

template <class T>
class SolvationJob : public AtomSums<T> {
 public:
  SolvationJob(const molecule::Topology& topology, const FrameSetup& setup)
      : AtomSums<T>(topology, setup, {0}) {
    if (system().conventions.surface == Surface::ace) ace_.emplace(system());
    if (!system().molecule.spheres().empty()) lcpo_.emplace(system(), Lcpo<T>::Goal::energies);
  }

 private:
  using AtomSums<T>::system;

  template <class Side>
  auto atoms(Side side) const {
    const Molecule<T>& molecule = system().molecule;
    return side(molecule.positions(), molecule.charges(), molecule.by_frame(radii_.radii()));
  }

  SumPlan<Array<T>> plan_polar() const {
    const auto polar = [&](Point xi, Real qi, Real ai, Point xj, Real qj, Real aj,
                           auto... numbers) {
      return PairModel{numbers...}.energy(system(), norm2(xi - xj), qi * qj, ai, aj).energy;
    };
    return plan_sum_within(
        system().conventions.cutoff, system(), system().pairs,
        pairs(system().options, polar, atoms(as_rows), atoms(as_cols), 0.0, 0.0, 0.0, 0.0));
  }

  void run() override {
    radii_.run();
    PairModel::run(sum_polar_, system().conventions, polar_, atoms(as_rows), atoms(as_cols));
    if (ace_) ace_->run(radii_.radii());
    if (lcpo_) lcpo_->run();
  }

  const std::optional<Lcpo<T>>& lcpo() const override { return lcpo_; }

  std::vector<Term<T>> terms() const override {
    return {{&polar_, 0.5}, {ace_ ? &ace_->energies() : lcpo_ ? &lcpo_->energies() : nullptr, 1}};
  }

  RadiiPhase<T> radii_{system()};
  Array<T> polar_ = system().template per_atom<T>();
  SumPlan<Array<T>> sum_polar_ = plan_polar();
  std::optional<AceEnergies<T>> ace_;
  std::optional<Lcpo<T>> lcpo_;
};

/// The pairs of a receptor's atom and a ligand's, in both directions.
Domain pairs_across(const molecule::Complex& complex) {
  std::vector<std::int64_t> offsets;
  for (std::size_t k = 0; k < complex.is_ligand.size(); ++k) {
    if (k == 0 || complex.is_ligand[k] != complex.is_ligand[k - 1])
      offsets.push_back(complex.residue_starts[k]);
  }
  // The runs of atoms belong to the two in turn.
  std::vector<std::array<std::int64_t, 2>> kept;
  for (std::int64_t g = 0; g < std::ssize(offsets); ++g) {
    for (std::int64_t h = 1 - g % 2; h < std::ssize(offsets); h += 2) kept.push_back({g, h});
  }
  offsets.push_back(std::ssize(complex.atoms));
  return Domain().blocks(offsets, offsets, kept);
}

/// 1 for an atom of the ligand, else 0.
template <class T>
std::vector<T> sides_of(const molecule::Complex& complex) {
  std::vector<T> sides;
  for (std::size_t k = 0; k < complex.is_ligand.size(); ++k) {
    sides.resize(complex.residue_end(k), complex.is_ligand[k] ? 1 : 0);
  }
  return sides;
}

/// The Coulomb and Lennard-Jones energies between the two. Those within each cancel.
template <class T>
class Interactions {
 public:
  Interactions(const System<T>& system, const molecule::LennardJones& table, const Domain& across)
      : system_(system),
        type_count_(table.type_count),
        types_(system.molecule.device(),
               std::vector<std::int32_t>(table.types.begin(), table.types.end())),
        coefficients_(system.molecule.device(), rounded(table.coefficients)),
        plan_(plan(across)) {}

  void run() {
    const Conventions& used = system_.conventions;
    plan_.into(std::tie(coulomb_, vdw_), atoms(as_rows), atoms(as_cols), lookup(coefficients_),
               type_count_, used.coulomb_constant / used.solute_dielectric,
               1 / math::square(used.cutoff));
  }
  const Array<T>& coulomb() const { return coulomb_; }
  const Array<T>& vdw() const { return vdw_; }

 private:
  static std::vector<math::Vec<T, 2>> rounded(std::span<const math::Vec<double, 2>> exact) {
    std::vector<math::Vec<T, 2>> coefficients;
    for (const auto& pair : exact)
      coefficients.push_back({static_cast<T>(pair[0]), static_cast<T>(pair[1])});
    return coefficients;
  }

  template <class Side>
  auto atoms(Side side) const {
    return side(system_.molecule.positions(), system_.molecule.charges(), types_);
  }

  auto plan(const Domain& across) const {
    const Conventions& used = system_.conventions;
    const auto interact = [&](Point xi, Real qi, math::Int type_i, Point xj, Real qj,
                              math::Int type_j, auto coefficients, math::Int types,
                              Real solute_coulomb, Real inverse_cutoff2) {
      const Real r2 = norm2(xi - xj);
      const Real inverse = rsqrt(r2);
      Real coulomb = solute_coulomb * qi * qj * inverse;
      // The polar term screens this one, so the two must end alike.
      if (used.switching) coulomb *= switching(r2, inverse_cutoff2).value;
      if (std::isfinite(used.cutoff)) coulomb = select(r2 * inverse_cutoff2 < 1, coulomb, 0);
      const auto ab = coefficients[type_i * types + type_j];
      const Real inverse6 = pow(inverse, 6);
      return std::tuple(coulomb, (ab[0] * inverse6 - ab[1]) * inverse6);
    };
    return pairs(system_.options, interact, atoms(as_rows), atoms(as_cols), lookup(coefficients_),
                 type_count_, 0.0, 0.0)
        .over(across)
        .plan(Sum());
  }

  const System<T>& system_;
  std::int64_t type_count_;
  Array<std::int32_t> types_;
  Array<math::Vec<T, 2>> coefficients_;
  Array<T> coulomb_ = system_.template per_atom<T>();
  Array<T> vdw_ = system_.template per_atom<T>();
  SumPlan<std::tuple<Array<T>, Array<T>>> plan_;
};

/// Receptor and ligand are "apart" when neither descreens nor meets the other. Integrals add up, so
/// those apart are the complex's less the few across, and all pairs are visited only twice.
template <class T>
class BindingJob : public AtomSums<T> {
 public:
  BindingJob(const molecule::Complex& complex, const FrameSetup& setup)
      : AtomSums<T>(complex, setup, complex.residue_starts),
        across_(pairs_across(complex)),
        sides_(system().molecule.device(), sides_of<T>(complex)),
        interactions_(system(), complex.lennard_jones.value(), across_) {
    if (!system().molecule.spheres().empty()) {
      lcpo_.emplace(system(), Lcpo<T>::Goal::binding, sides_of<T>(complex));
    }
    if (system().conventions.surface != Surface::ace) return;
    bound_surface_.emplace(system());
    surface_apart_.emplace(system());
  }

 private:
  using AtomSums<T>::system;

  template <class Side>
  auto atoms(Side side) const {
    const Molecule<T>& molecule = system().molecule;
    return side(molecule.positions(), molecule.charges(), sides_, molecule.by_frame(bound_.radii()),
                molecule.by_frame(apart_.radii()));
  }

  /// The difference is taken pair by pair, so that no large sums cancel.
  SumPlan<Array<T>> plan_polar() const {
    const auto polar = [&](Point xi, Real qi, Real side_i, Real bound_i, Real apart_i, Point xj,
                           Real qj, Real side_j, Real bound_j, Real apart_j, auto... numbers) {
      const auto energy = [&](Real ai, Real aj) {
        return PairModel{numbers...}.energy(system(), norm2(xi - xj), 1, ai, aj).energy;
      };
      // A factor, since a branch would nearly always be taken.
      const Real together = select(side_i == side_j, 1.0, 0.0);
      return qi * qj * (energy(bound_i, bound_j) - together * energy(apart_i, apart_j));
    };
    return plan_sum_within(
        system().conventions.cutoff, system(), system().pairs,
        pairs(system().options, polar, atoms(as_rows), atoms(as_cols), 0.0, 0.0, 0.0, 0.0));
  }

  void run() override {
    bound_.run();
    integrals_across_.run();
    subtract_.into(integrals_apart_, bound_.integrals(), integrals_across_.integrals());
    apart_.run(integrals_apart_);
    PairModel::run(sum_polar_, system().conventions, polar_, atoms(as_rows), atoms(as_cols));
    interactions_.run();
    if (lcpo_) lcpo_->run();
    if (!bound_surface_) return;
    bound_surface_->run(bound_.radii());
    surface_apart_->run(apart_.radii());
    subtract_.into(surface_, bound_surface_->energies(), surface_apart_->energies());
  }

  const std::optional<Lcpo<T>>& lcpo() const override { return lcpo_; }

  std::vector<Term<T>> terms() const override {
    return {{&interactions_.coulomb(), 0.5},
            {&interactions_.vdw(), 0.5},
            {&polar_, 0.5},
            {bound_surface_ ? &surface_
             : lcpo_        ? &lcpo_->energies()
                            : nullptr,
             1}};
  }

  Domain across_;
  Array<T> sides_;
  Interactions<T> interactions_;
  RadiiPhase<T> bound_{system()};
  IntegralSum<T> integrals_across_{system(), across_};
  RadiiMap<T> apart_{system()};
  Array<T> integrals_apart_ = system().template per_atom<T>();
  Array<T> polar_ = system().template per_atom<T>();
  Array<T> surface_ = system().template per_atom<T>();
  MapPlan<Array<T>> subtract_ = map_plan(system().options, std::minus(), polar_, polar_);
  SumPlan<Array<T>> sum_polar_ = plan_polar();
  std::optional<AceEnergies<T>> bound_surface_, surface_apart_;
  std::optional<Lcpo<T>> lcpo_;
};

template <template <class> class Job, class Atoms>
std::unique_ptr<FrameJob> make_job(const Atoms& atoms, const FrameSetup& setup) {
  if (setup.options.precision == Precision::f32) return std::make_unique<Job<float>>(atoms, setup);
  return std::make_unique<Job<double>>(atoms, setup);
}

}  // namespace

std::unique_ptr<FrameJob> make_solvation_job(const molecule::Topology& topology,
                                             const FrameSetup& setup) {
  return make_job<SolvationJob>(topology, setup);
}

std::unique_ptr<FrameJob> make_binding_job(const molecule::Complex& complex,
                                           const FrameSetup& setup) {
  return make_job<BindingJob>(complex, setup);
}

}  // namespace inlace::gbis
