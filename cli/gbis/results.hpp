#pragma once

// The two calculations of `inlace gbis`. Each gives its columns, and adds the rest to `summary`.

#include "inlace/gbis_frames.hpp"
#include "output/results.hpp"
#include "output/summary.hpp"

namespace inlace::cli {

struct GbisJob {
  const molecule::Topology& topology;
  gbis::Settings settings;
  Options options;
};

/// The Born radius and the force of each atom.
Results evaluate_structure(const GbisJob& job, std::span<const math::Vec<double, 3>> positions,
                           Summary& summary);

/// The energy of each frame, made whole.
Results evaluate_trajectory(const GbisJob& job, molecule::Trajectory& trajectory, bool quiet,
                            Summary& summary);

/// Notes in `summary` why a trajectory has ended early, and returns the column of its frames.
io::OutputColumn account_for_frames(const gbis::FrameReport& report, Summary& summary);

}  // namespace inlace::cli
