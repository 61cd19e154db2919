#include "inlace/gbis.hpp"

#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/variant.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <variant>

#include "bindings.hpp"
#include "inlace/gbis_frames.hpp"

namespace inlace::python {
namespace {

using gbis::Conventions;
using gbis::Settings;
/// A row has the charge, radius and screening factor, an AmberRadius and an AtomType. NaN starts
/// one that is missing, and -1 stands for unknown bonds.
using AtomRows = nb::ndarray<const double, nb::shape<-1, 11>, nb::c_contig, nb::device::cpu>;

std::vector<gbis::Atom> atoms_from(const AtomRows& rows) {
  std::vector<gbis::Atom> atoms(rows.shape(0));
  for (std::size_t k = 0; k < atoms.size(); ++k) {
    const double* row = &rows(k, 0);
    const auto whole = [&](std::size_t column) { return static_cast<int>(row[column]); };
    atoms[k] = {row[0], row[1], row[2]};
    if (!std::isnan(row[3])) atoms[k].amber = {row[3], row[4], row[5], row[6]};
    if (std::isnan(row[7])) continue;
    atoms[k].type = {whole(7), whole(8) != 0, static_cast<gbis::Bonding>(whole(9)),
                     whole(10) < 0 ? std::nullopt : std::optional(whole(10))};
  }
  return atoms;
}

std::vector<double> rows_from(std::span<const gbis::Atom> atoms) {
  std::vector<double> rows;
  for (const gbis::Atom& atom : atoms) {
    const gbis::AmberRadius amber = atom.amber.value_or(gbis::AmberRadius{NAN});
    const gbis::AtomType type = atom.type.value_or(gbis::AtomType());
    rows.insert(rows.end(), {atom.charge, atom.radius, atom.screening, amber.radius,
                             amber.screening, amber.loaded_radius, amber.loaded_screening});
    for (const int number : {type.atomic_number, static_cast<int>(type.is_nucleic),
                             static_cast<int>(type.bonding), type.heavy_neighbors.value_or(-1)}) {
      rows.push_back(number);
    }
  }
  return rows;
}

template <class T>
void bind_gbis_plan(nb::module_& module, const char* name) {
  using Plan = gbis::Plan<T>;
  using Vector = typename Plan::Vector;
  constexpr auto element = sizeof(T) == 4 ? dynamic::Element::f32 : dynamic::Element::f64;
  constexpr nb::call_guard<Unlocked> released;

  // The plan owns the memory of its results.
  const auto result = []<class Record>(const View<Record>& (Plan::*member)() const) {
    return [member](const Plan& plan) {
      const View<Record>& view = (plan.*member)();
      const std::size_t width = std::is_same_v<Record, T> ? 1 : 3;
      return Memory{view.data(), element, view.size() * width, view.device()};
    };
  };
  const auto phase = [](void (Plan::*plain)(), void (Plan::*from)(const View<T>&)) {
    return [=](Plan& plan, const Memory* given) {
      if (given == nullptr) return (plan.*plain)();
      const auto* data = static_cast<T*>(given->data);
      if (given->device) return (plan.*from)({*given->device, const_cast<T*>(data), given->size});
      (plan.*from)(Array<T>(plan.device(), std::span(data, given->size)));
    };
  };

  nb::class_<Plan>(module, name)
      .def("__init__",
           [](Plan* self, const AtomRows& atoms, const Settings& settings, const Options& options) {
             const Unlocked scope;
             new (self) Plan(atoms_from(atoms), settings, options);
           })
      .def(
          "set_positions",
          [](Plan& plan, const Memory& positions) {
            const std::size_t count = positions.size / 3;
            if (!positions.device) {
              return plan.set_positions(
                  {static_cast<math::Vec<double, 3>*>(positions.data), count});
            }
            plan.set_positions(
                View(*positions.device, static_cast<Vector*>(positions.data), count));
          },
          released)
      .def("compute_born_radii", &Plan::compute_born_radii, released)
      .def("compute_energy", phase(&Plan::compute_energy, &Plan::compute_energy), nb::arg().none(),
           released)
      .def("compute_forces", phase(&Plan::compute_forces, &Plan::compute_forces), nb::arg().none(),
           released)
      .def("born_radii", result(&Plan::born_radii))
      .def("energy_derivatives", result(&Plan::energy_derivatives))
      .def("direct_forces", result(&Plan::direct_forces))
      .def("forces", result(&Plan::forces))
      .def(
          "energy",
          [](const Plan& plan) {
            const gbis::Energy energy = plan.energy();
            return std::tuple(energy.polar, energy.surface);
          },
          released)
      .def("capped_atoms", &Plan::capped_atoms, released);
}

nb::dict conventions_of(const Settings& settings) {
  const Conventions used = gbis::conventions(settings);
  nb::dict fields;
#define FIELD(name) fields[#name] = used.name
  FIELD(cutoff), FIELD(alpha_cutoff), FIELD(descreening_reach), FIELD(switching);
  FIELD(ion_concentration), FIELD(temperature), FIELD(solvent_dielectric);
  FIELD(solute_dielectric), FIELD(kappa), FIELD(coulomb_constant), FIELD(radius_offset);
  FIELD(radius_cap), FIELD(delta), FIELD(beta), FIELD(gamma);
  FIELD(surface_term), FIELD(surface_tension), FIELD(probe_radius);
#undef FIELD
  return fields;
}

molecule::Radii radii_from(std::optional<bool> has_own_radii) {
  if (!has_own_radii) return molecule::Radii::by_model;
  return *has_own_radii ? molecule::Radii::file : molecule::Radii::element;
}

std::vector<std::string> warnings_of(const molecule::Topology& topology) {
  std::vector<std::string> warnings;
  warnings.reserve(topology.warnings.size());
  for (const molecule::Warning& warning : topology.warnings) warnings.push_back(warning.message);
  return warnings;
}

auto load_molecule(const std::string& path, const std::string& coordinates,
                   std::optional<bool> has_own_radii) {
  const molecule::Molecule loaded = unlocked([&] {
    return molecule::load(path, {coordinates, radii_from(has_own_radii)});
  });
  return std::tuple(bytes_from(rows_from(loaded.atoms)), bytes_from(loaded.positions),
                    warnings_of(loaded));
}

using Points = nb::ndarray<const double, nb::shape<-1, 3>, nb::c_contig, nb::device::cpu>;
using Edges = std::array<std::array<double, 3>, 3>;
/// It takes the GIL itself.
using FrameAt = std::function<std::tuple<Points, std::optional<Edges>>(std::size_t)>;
/// A file's name, or the number of frames and what gives each.
using Frames = std::variant<std::string, std::tuple<std::size_t, FrameAt>>;
using Slice = std::array<std::size_t, 3>;

/// A file's name, and the charges of any Universe that stands for it.
using TopologyFile = std::tuple<std::string, std::optional<std::vector<double>>>;

molecule::Topology topology_from(const TopologyFile& file, std::optional<bool> has_own_radii) {
  const auto& [path, charges] = file;
  molecule::Topology topology = molecule::load_topology(path, radii_from(has_own_radii));
  const auto is_unchanged = [](double charge, const gbis::Atom& atom) {
    return std::abs(charge - atom.charge) <= 1e-6 + 1e-4 * std::abs(atom.charge);
  };
  if (charges && !std::ranges::equal(*charges, topology.atoms, is_unchanged)) {
    throw InputError("the Universe's charges differ from those of " + path +
                     ", from which all parameters are read: save the changed topology, as with "
                     "ParmEd, and name that file");
  }
  return topology;
}

molecule::Trajectory trajectory_from(const Frames& frames, const molecule::Topology& topology,
                                     Slice slice) {
  const molecule::FrameRange range{slice[0], slice[1], slice[2]};
  if (const auto* path = std::get_if<std::string>(&frames)) {
    return molecule::Trajectory::of_coordinates(*path, topology, range);
  }
  const auto frame_at = [&frames](std::size_t index) {
    const auto [points, edges] = std::get<FrameAt>(std::get<1>(frames))(index);
    const auto* first = reinterpret_cast<const math::Vec<double, 3>*>(points.data());
    molecule::Frame frame{{first, first + points.shape(0)}};
    if (edges) frame.cell = std::bit_cast<std::array<math::Vec<double, 3>, 3>>(*edges);
    return frame;
  };
  return {std::get<std::size_t>(std::get<1>(frames)), frame_at, topology, range};
}

auto report_of(const gbis::FrameReport& report, const molecule::Topology& topology,
               const Settings& settings) {
  std::vector<std::string> warnings = warnings_of(topology);
  if (auto warning = gbis::warning_about(topology.atoms, settings)) warnings.push_back(*warning);
  if (report.warning) warnings.push_back(*report.warning);
  return std::tuple(bytes_from(report.frames), warnings, report.error);
}

auto frame_energies(const TopologyFile& file, std::optional<bool> has_own_radii,
                    const Frames& frames, Slice slice, const Settings& settings,
                    const Options& options, const gbis::OnProgress& progress) {
  molecule::Topology topology;
  const gbis::FrameEnergies found = unlocked([&] {
    topology = topology_from(file, has_own_radii);
    molecule::Trajectory trajectory = trajectory_from(frames, topology, slice);
    return gbis::energies(trajectory, settings, options, progress);
  });
  return std::tuple(report_of(found, topology, settings), bytes_from(found.energies));
}

auto frame_binding(const TopologyFile& file, std::optional<bool> has_own_radii,
                   const Frames& frames, Slice slice, const Settings& settings,
                   const Options& options, const gbis::OnProgress& progress,
                   const std::array<std::string, 3>& selection) {
  molecule::Complex complex;
  const gbis::Binding found = unlocked([&] {
    complex = molecule::select_complex(topology_from(file, has_own_radii),
                                       {selection[0], selection[1], selection[2]});
    molecule::Trajectory trajectory = trajectory_from(frames, complex, slice);
    return gbis::binding(complex, trajectory, settings, options, progress);
  });
  // The whole, then each residue.
  std::vector<std::array<double, 3>> averages;
  const auto add = [&](const gbis::Terms<gbis::Average>& of) {
    for (const gbis::Average& term : {of.total, of.coulomb, of.vdw, of.polar, of.surface}) {
      averages.push_back({term.mean, term.standard_error, term.standard_deviation});
    }
  };
  add(found.average);
  std::ranges::for_each(found.residues, add);
  const std::vector<int> is_ligand(complex.is_ligand.begin(), complex.is_ligand.end());
  return std::tuple(report_of(found, complex, settings), bytes_from(found.terms),
                    bytes_from(averages), found.average.total.is_error_reliable,
                    std::tuple(complex.origin->residues, complex.residue_names, is_ligand),
                    complex.stripped);
}

}  // namespace

void bind_gbis(nb::module_& module) {
  nb::enum_<gbis::Model>(module, "GbisModel")
      .value("namd", gbis::Model::namd)
      .value("obc2", gbis::Model::obc2)
      .value("obc1", gbis::Model::obc1)
      .value("hct", gbis::Model::hct)
      .value("gbn2", gbis::Model::gbn2);
  nb::enum_<gbis::Surface>(module, "GbisSurface")
      .value("none", gbis::Surface::none)
      .value("ace", gbis::Surface::ace)
      .value("lcpo", gbis::Surface::lcpo);
  nb::class_<Settings>(module, "GbisSettings")
      .def(nb::init<>())
      .def_rw("model", &Settings::model)
      .def_rw("cutoff", &Settings::cutoff)
      .def_rw("alpha_cutoff", &Settings::alpha_cutoff)
      .def_rw("ion_concentration", &Settings::ion_concentration)
      .def_rw("temperature", &Settings::temperature)
      .def_rw("solvent_dielectric", &Settings::solvent_dielectric)
      .def_rw("solute_dielectric", &Settings::solute_dielectric)
      .def_rw("switching", &Settings::switching)
      .def_rw("surface_term", &Settings::surface_term)
      .def_rw("skin", &Settings::skin)
      .def_rw("coulomb_constant", &Settings::coulomb_constant)
      .def_rw("rgbmax", &Settings::rgbmax)
      .def_rw("surface", &Settings::surface)
      .def_rw("surface_tension", &Settings::surface_tension)
      .def("warning_about",
           [](const Settings& settings, const AtomRows& atoms) {
             return gbis::warning_about(atoms_from(atoms), settings);
           })
      .def("conventions", conventions_of);
  bind_gbis_plan<float>(module, "GbisPlan32");
  bind_gbis_plan<double>(module, "GbisPlan64");
  module.def("load_molecule", load_molecule, nb::arg(), nb::arg(), nb::arg().none());
  const nb::arg given;
  module.def("frame_energies", frame_energies, given, nb::arg().none(), given, given, given, given,
             given);
  module.def("frame_binding", frame_binding, given, nb::arg().none(), given, given, given, given,
             given, given);
}

}  // namespace inlace::python
