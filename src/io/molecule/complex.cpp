#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <set>

#include "inlace/error.hpp"
#include "inlace/molecule.hpp"
#include "io/molecule/selection.hpp"
#include "io/text.hpp"

namespace inlace::molecule {
namespace {

enum class Part { receptor, ligand, stripped };

bool is_water(const std::string& name, std::size_t atoms) {
  constexpr std::array names{"wat", "hoh", "h2o", "sol", "tip", "tip3", "tip4", "tip5", "tp3",
                             "tp4", "tp5", "t3p", "t4p", "t4e", "spc",  "spce", "opc",  "opc3"};
  return atoms <= 5 && std::ranges::count(names, io::lower_case(name)) > 0;
}

/// Those of one charge. An ion of more is often part of the binding site.
bool is_counter_ion(const std::string& name, std::size_t atoms) {
  constexpr std::array names{"li",  "na",  "k",   "rb",  "cs",  "f",   "cl",  "br",  "i",
                             "iod", "lit", "sod", "pot", "rub", "ces", "cla", "cio", "ib"};
  const std::string symbol = io::lower_case(name.substr(0, name.find_first_of("+-")));
  return atoms == 1 && std::ranges::count(names, symbol) > 0;
}

std::size_t size_of_residue(const Topology& topology, std::size_t residue) {
  return topology.residue_end(residue) - topology.residue_starts[residue];
}

std::size_t residue_of(const Topology& topology, std::size_t atom) {
  const std::vector<std::size_t>& starts = topology.residue_starts;
  return std::ranges::upper_bound(starts, atom) - starts.begin() - 1;
}

std::string label_of_residue(const Topology& topology, std::size_t residue) {
  return fmt::format("{} {}", topology.residue_names[residue], residue + 1);
}

/// Of each residue.
std::vector<Part> assign_parts(const Topology& topology, const Selection& selection) {
  const std::vector<bool> ligand = select_residues(topology, selection.ligand, "the ligand");
  const std::vector<bool> strip =
      select_residues(topology, selection.strip, "the residues to strip");
  const std::vector<bool> keep = select_residues(topology, selection.keep, "the residues to keep");
  std::vector<Part> parts;
  for (std::size_t k = 0; k < ligand.size(); ++k) {
    if (strip[k] && ligand[k]) {
      throw InputError(fmt::format("{} is both in the ligand and among the residues to strip",
                                   label_of_residue(topology, k)));
    }
    const std::string& name = topology.residue_names[k];
    const std::size_t atoms = size_of_residue(topology, k);
    const bool goes =
        !keep[k] && (strip[k] || is_water(name, atoms) || is_counter_ion(name, atoms));
    const Part otherwise = goes ? Part::stripped : Part::receptor;
    parts.push_back(ligand[k] ? Part::ligand : otherwise);
  }
  if (std::ranges::count(parts, Part::ligand) == 0) {
    throw InputError(
        "the selection of the ligand is empty; give residue names or numbers, as in TMP or "
        "1-40,163");
  }
  if (std::ranges::count(parts, Part::receptor) == 0) {
    throw InputError(fmt::format("the ligand {} leaves no receptor in {}",
                                 io::excerpt(selection.ligand), topology.path.string()));
  }
  return parts;
}

void refuse_cut_bonds(const Topology& topology, const std::vector<Part>& parts) {
  for (auto [a, b] : topology.bonds) {
    if (parts[residue_of(topology, a)] < parts[residue_of(topology, b)]) std::swap(a, b);
    const std::size_t own = residue_of(topology, a);
    const std::size_t other = residue_of(topology, b);
    if (parts[own] == parts[other]) continue;
    const bool is_ligand = parts[own] == Part::ligand;
    throw InputError(fmt::format(
        "{}: atom {} of {} has a bond to atom {} of {}. {}",
        is_ligand ? "the ligand is bonded to the receptor"
                  : "a residue to strip is bonded to one that stays",
        a + 1, label_of_residue(topology, own), b + 1, label_of_residue(topology, other),
        is_ligand ? "Select whole molecules" : "Keep both, or strip both"));
  }
}

void require_lennard_jones(const Topology& topology, const std::vector<Part>& parts) {
  if (!topology.lennard_jones) {
    throw InputError(fmt::format(
        "{} has no Lennard-Jones parameters, which the van der Waals energy needs. An Amber prmtop "
        "has them, and ParmEd makes one from a PSF with its parameter files or a GROMACS topology",
        topology.path.string()));
  }
  const LennardJones& table = *topology.lennard_jones;
  std::set<std::size_t> of_receptor, of_ligand;
  for (std::size_t atom = 0; atom < table.types.size(); ++atom) {
    const Part part = parts[residue_of(topology, atom)];
    if (part != Part::stripped)
      (part == Part::ligand ? of_ligand : of_receptor).insert(table.types[atom]);
  }
  for (const std::size_t s : of_receptor) {
    for (const std::size_t t : of_ligand) {
      if (std::isfinite(norm2(table.coefficients[s * table.type_count + t]))) continue;
      throw InputError(fmt::format(
          "{} has a 10-12 term, and no Lennard-Jones parameters, for atom types {} and {}",
          topology.path.string(), s + 1, t + 1));
    }
  }
}

void count_stripped(const std::string& name, Complex& complex) {
  auto entry = std::ranges::find(complex.stripped, name, [](const auto& x) { return x.first; });
  if (entry == complex.stripped.end()) entry = complex.stripped.emplace(entry, name, 0);
  ++entry->second;
}

Complex without_stripped(const Topology& topology, const std::vector<Part>& parts) {
  Complex complex{{.lennard_jones = topology.lennard_jones, .path = topology.path}};
  Origin& origin = complex.origin.emplace(Origin{topology.atoms.size()});
  std::vector<std::size_t>& types = complex.lennard_jones->types;
  types.clear();
  std::vector<std::optional<std::size_t>> places(topology.atoms.size());
  for (std::size_t k = 0; k < parts.size(); ++k) {
    if (parts[k] == Part::stripped) {
      count_stripped(topology.residue_names[k], complex);
      continue;
    }
    origin.residues.push_back(k);
    complex.residue_starts.push_back(complex.atoms.size());
    complex.residue_names.push_back(topology.residue_names[k]);
    complex.is_ligand.push_back(parts[k] == Part::ligand);
    for (std::size_t atom = topology.residue_starts[k]; atom < topology.residue_end(k); ++atom) {
      places[atom] = complex.atoms.size();
      origin.atoms.push_back(atom);
      complex.atoms.push_back(topology.atoms[atom]);
      types.push_back(topology.lennard_jones->types[atom]);
    }
  }
  for (const auto& [a, b] : topology.bonds) {
    if (places[a]) complex.bonds.push_back({*places[a], *places[b]});
  }
  for (const Warning& warning : topology.warnings) {
    Warning kept{warning.kind, {}, warning.message};
    for (const std::size_t atom : warning.atoms) {
      if (places[atom]) kept.atoms.push_back(*places[atom]);
    }
    if (!kept.atoms.empty()) complex.warnings.push_back(std::move(kept));
  }
  return complex;
}

/// Ions of the bulk among them would swamp the result with noise.
void warn_of_ions(const std::vector<bool>& is_kept_on_purpose, Complex& complex) {
  Warning warning{Warning::Kind::kept_ion};
  std::set<std::string> names;
  for (std::size_t k = 0; k < complex.is_ligand.size(); ++k) {
    if (complex.is_ligand[k] || size_of_residue(complex, k) > 1) continue;
    if (is_kept_on_purpose[complex.origin->residues[k]]) continue;
    warning.atoms.push_back(complex.residue_starts[k]);
    names.insert(complex.residue_names[k]);
  }
  if (names.empty()) return;
  warning.message = fmt::format(
      "ions that count as part of the receptor: {} ({} in all). Name them among the residues to "
      "strip, or to keep",
      fmt::join(names, ", "), warning.atoms.size());
  complex.warnings.push_back(std::move(warning));
}

}  // namespace

Complex select_complex(const Topology& topology, const Selection& selection) {
  if (topology.origin) throw InputError("select a complex from a topology as it was loaded");
  const std::vector<Part> parts = assign_parts(topology, selection);
  refuse_cut_bonds(topology, parts);
  require_lennard_jones(topology, parts);
  Complex complex = without_stripped(topology, parts);
  warn_of_ions(select_residues(topology, selection.keep, {}), complex);
  if (complex.lennard_jones->has_r4_terms) {
    complex.warnings.push_back(
        {Warning::Kind::omitted_term,
         {},
         fmt::format("{} has the r^-4 terms of a 12-6-4 model, which are left out",
                     topology.path.string())});
  }
  return complex;
}

}  // namespace inlace::molecule
