#include "codegen/choice.hpp"

#include "codegen/division.hpp"
#include "codegen/gpu/matrix_shape.hpp"
#include "codegen/gpu/tile_shape.hpp"

namespace inlace::codegen {
namespace {

// Symmetric tiles have half as many groups to fill a device with, and a second pass over more
// partial states, so they need the pairs of this many points.
constexpr std::int64_t fewest_symmetric = 4096;
/// A smaller problem of a batch has too many of its pairs in the tiles on the diagonal.
constexpr std::int64_t smallest_symmetric_problem = 512;
constexpr std::int64_t smallest_symmetric_problem_on_gpu = 1024;
/// On the CPU a column's state takes a whole vector on the stack.
constexpr std::size_t most_symmetric_fields = 64;

}  // namespace

Launch choose_launch(const Stages& stages, const backend::Target& target, const Tuning& tuning,
                     const Extent& extent) {
  const Division division(stages, target, tuning, extent);
  Launch launch = target.has_work_groups ? choose_for_gpu(division) : choose_for_cpu(division);
  launch.layout.problem_groups = launch.layout.row_blocks * launch.layout.splits;
  launch.merge.problem_groups = launch.merge.row_blocks;
  launch.staging.problem_groups = launch.staging.row_blocks;
  launch.features.problem_groups = launch.features.row_blocks;
  launch.merges =
      !stages.job.results.empty() && (launch.partial_states > 1 || launch.layout.rounds > 1);
  const bool keeps_states =
      launch.merges || (stages.job.tiling && !stages.job.wide_results.empty());
  if (stages.job.fold && keeps_states) {
    launch.layout.problem_words = launch.merge.problem_words = launch.features.problem_words =
        launch.partial_states * extent.rows * stages.state_words();
  }
  return launch;
}

bool tiles_fit(const Stages& tiled, const backend::Target& target) {
  return !target.has_work_groups ||
         (tiled.job.uses_matrices() ? matrix_shape : tile_shape)(tiled, target);
}

bool symmetry_may_pay(const backend::Target& target, const Extent& extent) {
  if (equivalent_points(extent) < fewest_symmetric) return false;
  if (!target.has_work_groups) return extent.rows >= smallest_symmetric_problem;
  // Without a shuffle, every step of a group waits at a barrier.
  return target.has_shuffle && extent.rows >= smallest_symmetric_problem_on_gpu;
}

bool symmetry_fits(const Stages& mirrored, const backend::Target& target) {
  const std::optional<Fold>& fold = mirrored.job.fold;
  if (!fold || fold->state.size() > most_symmetric_fields) return false;
  return !target.has_work_groups || symmetric_tile_fits(mirrored, *fold, target);
}

bool symmetry_pays(const Stages& plain, const Stages& mirrored) {
  // Both ends together must cost at most 1.7 times one, which leaves a margin for passing states
  // on. Under a list they also share the walk and its mispredicted branches.
  const int tenths = plain.job.is_listed() ? 18 : 17;
  return 10 * mirrored.usual_cost <= tenths * plain.usual_cost;
}

}  // namespace inlace::codegen
