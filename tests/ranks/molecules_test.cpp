#include "inlace/gbis_frames.hpp"
#include "ranks/each_rank.hpp"

namespace inlace {
namespace {

/// Ions of one sign, so that no sum cancels. Each is a residue.
molecule::Topology cations(std::size_t atoms) {
  molecule::Topology topology;
  for (std::size_t k = 0; k < atoms; ++k) {
    topology.atoms.push_back({0.1 + 0.01 * (k % 7), 1.5, 0.8});
    topology.residue_starts.push_back(k);
  }
  return topology;
}

molecule::Frame lattice_of(std::size_t atoms, double spacing) {
  molecule::Frame frame;
  for (std::size_t k = 0; k < atoms; ++k) {
    frame.positions.push_back(spacing * math::Vec{k % 25, k / 25 % 25, k / 625});
  }
  return frame;
}

TEST(SharedMolecules, EachFrameIsReadByOneRank) {
  const molecule::Topology topology = cations(30);
  const auto run = [&](const Communicator& ranks, std::size_t count, std::size_t bad) {
    std::size_t reads = 0;
    const auto frame_at = [&](std::size_t k) {
      ++reads;
      return lattice_of(k == bad ? 29 : 30, 3 + 0.001 * k);
    };
    molecule::Trajectory trajectory(count, frame_at, topology);
    const gbis::FrameEnergies found =
        gbis::energies(trajectory, {.model = gbis::Model::obc2}, shared_by(ranks));
    EXPECT_LE(reads, count / ranks.size() + 2);
    std::vector<double> polar;
    polar.reserve(count);
    for (const gbis::Energy& energy : found.energies) polar.push_back(energy.polar);
    return std::tuple(found.frames, polar, found.error);
  };
  // Fewer frames than ranks, several rounds, and a bad frame in the batch of each rank.
  using Case = std::array<std::size_t, 2>;
  for (const Case& each : {Case{1, 9}, {1001, 9999}, {1001, 510}, {1001, 700}, {1001, 835}}) {
    const auto alone = run({}, each[0], each[1]);
    EXPECT_EQ(std::get<0>(alone).size(), std::min(each[0], each[1]));
    each_rank([&](const Communicator& ranks) { EXPECT_EQ(run(ranks, each[0], each[1]), alone); });
  }
  each_rank([&](const Communicator& ranks) { EXPECT_THROW(run(ranks, 9, 0), InputError); });
}

TEST(SharedMolecules, RanksShareTheAtomsOfALargeOne) {
  const molecule::Topology topology = cations(16384);
  const molecule::Frame frame = lattice_of(16384, 3);
  const gbis::Settings settings{.model = gbis::Model::hct};
  const auto energy = [&](const Communicator& ranks, double spacing) {
    gbis::Plan<float> plan(topology.atoms, settings, shared_by(ranks));
    plan.set_positions(lattice_of(16384, spacing).positions);
    plan.compute_born_radii();
    plan.compute_energy();
    return plan.energy().polar;
  };
  const double alone = energy({}, 3);
  each_rank([&](const Communicator& ranks) {
    EXPECT_NEAR(energy(ranks, 3), alone, -1e-5 * alone);
    // Only a job that is shared compares its data.
    EXPECT_THROW(energy(ranks, 3 + ranks.rank()), InputError);
    molecule::Trajectory one(
        1, [&](std::size_t) { return molecule::Frame(frame); }, topology);
    const Options options{"cpu", Precision::f32, false, {}, ranks};
    EXPECT_NEAR(gbis::energies(one, settings, options).energies.at(0).polar, alone, -1e-5 * alone);
  });
}

}  // namespace
}  // namespace inlace
