#pragma once

// The jobs that take a batch of frames. They share phase 1 with a Plan, and need no derivatives.

#include <memory>

#include "inlace/molecule.hpp"
#include "solvers/gbis/frame_job.hpp"

namespace inlace::gbis {

struct FrameSetup {
  Settings settings;
  Options options;  ///< with the device and the precision set
  std::size_t capacity;
};

/// A row has the polar and the surface energy.
std::unique_ptr<FrameJob> make_solvation_job(const molecule::Topology& topology,
                                             const FrameSetup& setup);

/// A row has, for one residue after another, its part of the Coulomb, van der Waals, polar and
/// surface terms of binding.
std::unique_ptr<FrameJob> make_binding_job(const molecule::Complex& complex,
                                           const FrameSetup& setup);

}  // namespace inlace::gbis
