#pragma once

// Generalized Born over a trajectory: solvation energies, and the binding energies of MM/GBSA.
// docs/binding.md states the terms. Frames are read a batch at a time while the device works, and
// the ranks of a communicator share them. The precision is f64 unless the options say otherwise.

#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "inlace/gbis.hpp"
#include "inlace/molecule.hpp"

namespace inlace::gbis {

/// It is told how many frames are done.
using OnProgress = std::function<void(std::size_t frames)>;

/// Which frames have results.
struct FrameReport {
  std::vector<std::size_t> frames;  ///< their numbers in the file, from 0
  /// That the file is cut short, as by a run that is going on or was killed, or that a ligand is
  /// away from its receptor.
  std::optional<std::string> warning;
  /// Why a later frame could not be used. The results end before it. For the first frame this is
  /// thrown, as an InputError.
  std::optional<std::string> error;
};

struct FrameEnergies : FrameReport {
  std::vector<Energy> energies;
};

/// The solvation energy of each frame. Throws InputError as a Plan does.
FrameEnergies energies(molecule::Trajectory& trajectory, const Settings& settings = {},
                       const Options& options = {}, const OnProgress& on_progress = {});

/// Complex minus receptor minus ligand, in kcal/mol.
template <class Value>
struct Terms {
  Value total, coulomb, vdw, polar, surface;
};

/// Of a series of frames. With one frame, the two spreads are NaN.
struct Average {
  double mean = 0;
  double standard_deviation = 0;
  double standard_error = 0;  ///< of the mean, allowing for correlation between frames
  /// False if the frames are too few for their correlation. The error is then likely too small.
  bool is_error_reliable = false;
};

struct Binding : FrameReport {
  std::vector<Terms<double>> terms;  ///< of each frame
  Terms<Average> average;
  /// Of each residue of the complex. A pair's energy is halved between its atoms, so the means add
  /// up to those of `average`.
  std::vector<Terms<Average>> residues;
};

/// `trajectory` must have been opened for this very `complex`. Receptor and ligand keep the
/// positions that they have in it. MM/GBSA usually takes Model::obc2, which is not the default of
/// Settings. Throws InputError as a Plan does.
Binding binding(const molecule::Complex& complex, molecule::Trajectory& trajectory,
                const Settings& settings, const Options& options = {},
                const OnProgress& on_progress = {});

}  // namespace inlace::gbis
