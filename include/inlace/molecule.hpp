#pragma once

// Molecules from files, as gbis::Plan takes them. docs/files.md describes the formats, and how an
// atom gets its radius and screening factor.

#include <array>
#include <cstddef>
#include <filesystem>
#include <functional>
#include <limits>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "inlace/gbis.hpp"
#include "inlace/math/vec.hpp"

namespace inlace::molecule {

enum class Radii {
  element,   ///< NAMD's table
  file,      ///< those of a PQR or prmtop, raised to `radius_floor`
  by_model,  ///< a prmtop's own in Amber's models, and otherwise `element`; see gbis::Atom::amber
};

/// In Å. PQR files give some hydrogens no radius at all, which makes Generalized Born diverge.
inline constexpr double radius_floor = 0.8;

/// Something about the atoms that can change the energy a lot. Nothing is printed.
struct Warning {
  enum class Kind {
    raised_radius,    ///< to radius_floor
    unknown_element,  ///< a PQR atom's name fits no element, or NAMD's table lacks the element
    kept_ion,         ///< a Complex has one in its receptor
    omitted_term,     ///< a Complex comes from a force field with r^-4 terms
  };
  Kind kind;
  std::vector<std::size_t> atoms;  ///< counted from 0
  std::string message;
};

/// Two atoms have the energy A / r^12 - B / r^6, by their types.
struct LennardJones {
  std::vector<std::size_t> types;  ///< of each atom, from 0
  std::size_t type_count = 0;
  /// A and B of types s and t, at s * type_count + t. NaN for a pair with a 10-12 term instead.
  std::vector<math::Vec<double, 2>> coefficients;
  bool has_r4_terms = false;  ///< as in the 12-6-4 models of ions
};

/// Where the atoms and residues of a topology are in its file, which may have more.
struct Origin {
  std::size_t atom_count = 0;         ///< of the file, and so of its coordinates
  std::vector<std::size_t> atoms;     ///< counted from 0
  std::vector<std::size_t> residues;  ///< counted from 0
};

struct Topology {
  std::vector<gbis::Atom> atoms;                  ///< in the file's order
  std::vector<Warning> warnings;                  ///< at most one of each kind
  std::vector<std::array<std::size_t, 2>> bonds;  ///< atoms from 0; none if the file lists none
  std::vector<std::size_t> residue_starts;        ///< the first atom of each residue
  std::vector<std::string> residue_names;
  std::optional<LennardJones> lennard_jones;  ///< only a prmtop has them
  std::filesystem::path path;
  std::optional<Origin> origin;  ///< set if atoms of the file may have been stripped

  /// One past the last atom of a residue.
  std::size_t residue_end(std::size_t residue) const {
    return residue + 1 < residue_starts.size() ? residue_starts[residue + 1] : atoms.size();
  }
};

struct Molecule : Topology {
  std::vector<math::Vec<double, 3>> positions;  ///< finite, one per atom, not wrapped
  std::filesystem::path coordinates;            ///< the file that they come from
};

struct LoadOptions {
  /// PDB, NAMD's binary .coor, Amber's inpcrd or rst7, or PQR. By default a PQR file itself, and
  /// otherwise the file beside the topology that has its stem.
  std::filesystem::path coordinates;
  Radii radii = Radii::by_model;
};

/// Reads a PQR, PSF or prmtop file, as its extension says. Throws InputError, which names the file
/// and the line of a bad record.
Topology load_topology(const std::filesystem::path& path, Radii radii = Radii::by_model);

/// The same with positions, which are made whole if they were wrapped into a periodic cell. It also
/// throws if the two files differ in their number of atoms, or if a molecule stays broken.
Molecule load(const std::filesystem::path& path, const LoadOptions& options = {});

/// Each is a list of residue names, and of numbers and ranges that count the topology's residues
/// from 1, such as "TMP" or "1-40,163".
struct Selection {
  std::string ligand;
  std::string strip;  ///< beside water and counter-ions
  std::string keep;   ///< water and counter-ions that stay, as part of the receptor
};

/// A receptor and a ligand. As a Topology it has only their atoms.
struct Complex : Topology {
  std::vector<bool> is_ligand;                                ///< of each residue
  std::vector<std::pair<std::string, std::size_t>> stripped;  ///< residue names, and how many
};

/// The receptor is all that is neither the ligand nor stripped. Throws InputError if a selection
/// or the receptor is empty, if a bond would be cut, or if Lennard-Jones parameters are missing.
Complex select_complex(const Topology& topology, const Selection& selection);

/// Positions as a file has them: in Å, of all its atoms, and perhaps wrapped into the cell.
struct Frame {
  std::vector<math::Vec<double, 3>> positions;
  std::optional<std::array<math::Vec<double, 3>, 3>> cell;  ///< its three edges
};

/// The frames start, start + step... before stop, counted from 0.
struct FrameRange {
  std::size_t start = 0;
  std::size_t stop = std::numeric_limits<std::size_t>::max();
  std::size_t step = 1;
};

/// Whether a file starts as DCD, XTC, TRR or a trajectory in NetCDF does.
bool is_trajectory(const std::filesystem::path& path);

/// Frames, read one at a time. It keeps a reference to the topology. Whatever reads throws
/// InputError, which names the frame.
class Trajectory {
 public:
  /// DCD, Amber's NetCDF, XTC or TRR. Throws if the topology has another number of atoms.
  Trajectory(const std::filesystem::path& path, const Topology& topology, FrameRange range = {});
  /// The caller's own frames, which it is asked for in ascending order.
  Trajectory(std::size_t count, std::function<Frame(std::size_t index)> frame_at,
             const Topology& topology, FrameRange range = {});
  /// A trajectory, or as one frame whatever LoadOptions::coordinates takes.
  static Trajectory of_coordinates(const std::filesystem::path& path, const Topology& topology,
                                   FrameRange range = {});
  Trajectory(Trajectory&&) noexcept;
  Trajectory& operator=(Trajectory&&) noexcept;
  ~Trajectory();

  const Topology& topology() const;
  /// The file's name.
  const std::string& source() const;

  /// The positions of the topology's atoms in the next frame, made whole, or none at the end. It is
  /// an error if the range has no whole frame.
  std::optional<std::vector<math::Vec<double, 3>>> next();
  /// Passes over a frame, at little cost. False at the end.
  bool skip();
  /// The number in the file of the frame that next() would give.
  std::size_t position() const;

  /// By the file's size, which a pipe does not have.
  std::optional<std::size_t> expected_frames() const;

  /// After the last frame: a message if the file is cut short, as by a run that is going on or was
  /// killed, or has models that were passed over. The frames that were read are good.
  std::optional<std::string> warning() const;

 private:
  struct State;
  explicit Trajectory(std::unique_ptr<State> state);

  std::unique_ptr<State> state_;
};

}  // namespace inlace::molecule
