#pragma once

#include <functional>
#include <span>

#include "inlace/gbis_frames.hpp"
#include "solvers/gbis/frame_job.hpp"

namespace inlace::gbis {

/// Passes a trajectory through a job, and gives `take` the row of each frame in order. The ranks
/// have a batch each in turn, and all get all rows. It belongs inside Communicator::together().
FrameReport stream_frames(molecule::Trajectory& trajectory, FrameJob& job,
                          const Communicator& ranks,
                          const std::function<void(std::span<const double> row)>& take,
                          const OnProgress& on_progress);

}  // namespace inlace::gbis
