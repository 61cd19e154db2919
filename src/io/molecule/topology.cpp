#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <map>
#include <set>
#include <span>
#include <unordered_map>
#include <utility>

#include "inlace/error.hpp"
#include "inlace/molecule.hpp"
#include "io/molecule/atom_types.hpp"
#include "io/molecule/contacts.hpp"
#include "io/molecule/element_by_mass.hpp"
#include "io/molecule/element_by_name.hpp"
#include "io/molecule/elements.hpp"
#include "io/molecule/formats.hpp"
#include "io/structures/pqr.hpp"
#include "io/structures/prmtop.hpp"
#include "io/structures/psf.hpp"

namespace inlace::molecule {
namespace {

using Kind = Warning::Kind;

std::string describe(Kind kind) {
  if (kind == Kind::raised_radius) return fmt::format("radius raised to {} Å", radius_floor);
  return "unknown element, so the radius or screening factor is a default";
}

/// Gathers atoms, their residues, and which of them deserve a warning.
class TopologyBuilder {
 public:
  void add_by_element(double charge, double mass) {
    if (!has_tabulated_radius(mass)) warn(Kind::unknown_element);
    atoms_.push_back({charge, radius_by_mass(mass), screening_by_mass(mass)});
  }

  void add_without_radius(double charge) { atoms_.push_back({charge}); }

  void add_with_radius(double charge, double radius, double screening) {
    if (radius < radius_floor) warn(Kind::raised_radius);
    atoms_.push_back({charge, std::max(radius, radius_floor), screening});
  }

  /// About the atom that is added next.
  void warn(Kind kind) { marked_[kind].push_back(atoms_.size()); }

  /// Of the atom that is added next. Copies of a molecule may share a residue's number, but a name
  /// occurs only once in each.
  void set_residue(std::string residue, const std::string& name, const std::string& atom_name) {
    if (atoms_.empty() || residue != residue_ || !names_in_residue_.insert(atom_name).second) {
      residue_starts_.push_back(atoms_.size());
      residue_names_.push_back(name);
      residue_ = std::move(residue);
      names_in_residue_ = {atom_name};
    }
  }

  Topology finish(const std::string& source, std::vector<io::Bond> bonds) && {
    if (atoms_.empty()) throw InputError(fmt::format("{} has no atoms", source));
    std::vector<Warning> warnings;
    for (auto& [kind, marked] : marked_) {
      std::string message =
          fmt::format("{}, {} of {} atoms (the first is atom {}): {}", source, marked.size(),
                      atoms_.size(), marked.front() + 1, describe(kind));
      warnings.push_back({kind, std::move(marked), std::move(message)});
    }
    return {.atoms = std::move(atoms_),
            .warnings = std::move(warnings),
            .bonds = std::move(bonds),
            .residue_starts = std::move(residue_starts_),
            .residue_names = std::move(residue_names_),
            .path = source};
  }

 private:
  std::vector<gbis::Atom> atoms_;
  std::map<Kind, std::vector<std::size_t>> marked_;
  std::vector<std::size_t> residue_starts_;
  std::vector<std::string> residue_names_;
  std::string residue_;
  std::set<std::string> names_in_residue_;
};

/// Alternate locations, whose letter touches the residue's name, and frames that nothing separates.
void refuse_duplicates(std::span<const io::PqrAtom> atoms, const std::string& source) {
  std::unordered_map<std::string, std::size_t> latest;
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    const io::PqrAtom& atom = atoms[k];
    const std::size_t name_start = atom.residue_name.size() == 4 ? 1 : 0;
    const auto [entry, is_new] = latest.try_emplace(
        atom.atom_name + ' ' + atom.residue_name.substr(name_start) + ' ' + atom.residue_id, k);
    const std::size_t earlier = std::exchange(entry->second, k);
    const io::PqrAtom& twin = atoms[earlier];
    if (is_new ||
        std::hypot(atom.x - twin.x, atom.y - twin.y, atom.z - twin.z) > overlap_distance) {
      continue;
    }
    throw InputError(fmt::format(
        "{}: atoms {} and {} are both {} of {} {}, and overlap. Keep one of each atom's alternate "
        "locations, and put END between frames",
        source, earlier + 1, k + 1, atom.atom_name, atom.residue_name, atom.residue_id));
  }
}

Topology load_pqr(const std::filesystem::path& path, Radii radii) {
  const std::vector<io::PqrAtom> atoms = io::read_pqr(path);
  refuse_duplicates(atoms, path.string());
  const std::vector<double> elements = elements_of_pqr(atoms);
  TopologyBuilder builder;
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    const io::PqrAtom& atom = atoms[k];
    builder.set_residue(atom.residue_name + ' ' + atom.residue_id, atom.residue_name,
                        atom.atom_name);
    if (radii == Radii::file) {
      if (!has_tabulated_radius(elements[k])) builder.warn(Kind::unknown_element);
      builder.add_with_radius(atom.q, atom.radius, screening_by_mass(elements[k]));
    } else if (std::isinf(elements[k]) && is_name_of_virtual_site(atom.atom_name)) {
      throw InputError(
          fmt::format("{}, atom {} ({}): this is a virtual site, which has no element and so no "
                      "radius. Use a force field without them, or radii from the 'file'",
                      path.string(), k + 1, atom.atom_name));
    } else {
      builder.add_by_element(atom.q, elements[k]);
    }
  }
  Topology topology = std::move(builder).finish(path.string(), {});
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    topology.atoms[k].type = type_without_bonds(elements[k], atoms[k].residue_name);
  }
  return topology;
}

Topology with_types(Topology topology, const io::Structure& file, Typing typing) {
  const std::vector<gbis::AtomType> types = types_of(file, typing);
  for (std::size_t k = 0; k < types.size(); ++k) topology.atoms[k].type = types[k];
  return topology;
}

/// `add` gives the builder the atom of an index.
template <class Add>
Topology build_topology(const io::Structure& file, const std::string& source, Add add) {
  TopologyBuilder builder;
  for (std::size_t k = 0; k < file.atoms.size(); ++k) {
    const io::AtomRecord& atom = file.atoms[k];
    // The atoms of a prmtop may lack names, and those of its ligands may repeat them.
    const bool goes_by_place = atom.name.empty() || file.has_unique_residue_ids;
    builder.set_residue(atom.residue_id, atom.residue_name,
                        goes_by_place ? std::to_string(k) : atom.name);
    add(builder, k);
  }
  Topology topology = std::move(builder).finish(source, file.bonds);
  if (std::ranges::all_of(file.atoms, [](const auto& atom) { return atom.charge == 0; })) {
    throw InputError(
        fmt::format("every charge in {} is zero, as in a topology for AMOEBA or one that was saved "
                    "from a PDB file. Build it with a fixed-charge force field",
                    source));
  }
  return topology;
}

/// If a model may do without the elements, an atom that has none gets a radius of zero, which the
/// other models refuse.
Topology by_element(const io::Structure& file, const std::string& source, bool may_do_without) {
  const std::vector<std::optional<double>> elements = elements_of(file);
  return build_topology(file, source, [&](TopologyBuilder& builder, std::size_t k) {
    if (elements[k]) return builder.add_by_element(file.atoms[k].charge, *elements[k]);
    if (!may_do_without) refuse_element(source, k, file.atoms[k]);
    builder.add_without_radius(file.atoms[k].charge);
  });
}

Topology load_psf(const std::filesystem::path& path, Radii radii) {
  if (radii == Radii::file) {
    throw InputError(
        fmt::format("{} is a PSF, which has no radii; take them by element", path.string()));
  }
  const io::Structure file = io::read_psf(path);
  return with_types(by_element(file, path.string(), false), file, Typing::by_bonds);
}

Topology with_radii(const io::Prmtop& file, const std::filesystem::path& path, Radii radii) {
  // ParmEd writes zeros for a structure that was never given radii.
  const auto is_set = [](double value) { return value != 0; };
  const bool has_radii =
      std::ranges::any_of(file.radii, is_set) && std::ranges::any_of(file.screening, is_set);
  if (radii == Radii::file) {
    if (!has_radii) {
      throw InputError(
          fmt::format("{} lacks RADII or SCREEN, or has only zeros there; take radii by element",
                      path.string()));
    }
    return build_topology(file, path.string(), [&](TopologyBuilder& builder, std::size_t k) {
      builder.add_with_radius(file.atoms[k].charge, file.radii[k], file.screening[k]);
    });
  }
  const bool keeps_radii = radii == Radii::by_model && has_radii;
  Topology topology = by_element(file, path.string(), keeps_radii);
  if (!keeps_radii) return topology;
  for (std::size_t k = 0; k < file.atoms.size(); ++k) {
    gbis::Atom& atom = topology.atoms[k];
    atom.amber = {file.radii[k] < radius_floor ? 0 : file.radii[k], file.screening[k], atom.radius,
                  atom.screening};
  }
  return topology;
}

Topology load_prmtop(const std::filesystem::path& path, Radii radii) {
  io::Prmtop file = io::read_prmtop(path);
  Topology topology = with_types(with_radii(file, path, radii), file, Typing::as_in_amber);
  topology.lennard_jones = std::move(file.lennard_jones);
  return topology;
}

}  // namespace

Topology load_topology(const std::filesystem::path& path, Radii radii) {
  const TopologyFormat format = topology_format(path);
  if (format == TopologyFormat::pqr) return load_pqr(path, radii);
  return format == TopologyFormat::psf ? load_psf(path, radii) : load_prmtop(path, radii);
}

}  // namespace inlace::molecule
