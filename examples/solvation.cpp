// Generalized Born: two atoms that are given here, a molecule from files, and the binding energy of
// a complex. Run it in data/.

#include <cmath>
#include <cstdio>
#include <inlace/gbis.hpp>
#include <inlace/gbis_frames.hpp>
#include <inlace/molecule.hpp>
#include <vector>

namespace gbis = inlace::gbis;
namespace molecule = inlace::molecule;

int main() {
  const std::vector<gbis::Atom> atoms{{1, 1.55, 0.79}, {-0.5, 1.5, 0.85}};  // q, ρ, S
  const std::vector<inlace::math::Vec<double, 3>> positions{{0, 0, 0}, {0.4, 0.6, 1.2}};

  gbis::Plan<float> plan(atoms, {.model = gbis::Model::namd}, {.fast = true});
  plan.evaluate(positions);
  const double energy = plan.energy().polar;
  const auto forces = plan.forces().to_host();

  const auto glycine = inlace::molecule::load("glycine.psf", {.coordinates = "glycine.pdb"});
  gbis::Plan<float> solvated(glycine.atoms, {}, {.fast = true});
  solvated.evaluate(glycine.positions);

  const molecule::Topology topology = molecule::load_topology("complex.prmtop");
  const molecule::Complex complex = molecule::select_complex(topology, {.ligand = "ACT"});
  molecule::Trajectory trajectory("complex.dcd", complex);
  const gbis::Binding binding = gbis::binding(complex, trajectory, {.model = gbis::Model::obc2});
  const gbis::Average total = binding.average.total;

  std::printf("acetate binds with %.1f ± %.1f kcal/mol\n", total.mean, total.standard_error);
  std::printf("the pair: %.3f kcal/mol; glycine: %.3f\n", energy, solvated.energy().polar);
  const bool is_right = std::abs(energy + 52.186) < 1e-3 &&
                        norm(forces[0] + forces[1]) < 1e-4 * norm(forces[0]) &&
                        std::abs(solvated.energy().polar + 73.225) < 1e-3 &&
                        std::abs(binding.terms.front().vdw - 0.675) < 1e-3;
  return is_right ? 0 : 1;
}
