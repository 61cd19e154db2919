// Each point's nearest neighbour, shared among the ranks: mpirun -n 4 shared_pairs

#include <cstdio>
#include <inlace/inlace.hpp>
#include <inlace/mpi.hpp>
#include <vector>

int main(int argc, char** argv) {
  using namespace inlace;
  MPI_Init(&argc, &argv);
  const Communicator world = mpi_communicator(MPI_COMM_WORLD);

  std::vector<double> x(10'000);  // the same on every rank
  for (std::size_t k = 0; k < x.size(); ++k) x[k] = static_cast<double>(k * k);
  const auto distance = [](auto xi, auto xj) { return math::abs(xi - xj); };
  const auto nearest =
      pairs({.communicator = world}, distance, rows(x), cols(x)).skip_self().argmin();

  if (world.rank() == 0) std::printf("the last point is nearest to %ld\n", nearest.back());
  MPI_Finalize();
  return nearest.front() == 1 && nearest.back() == 9998 ? 0 : 1;
}
