# The library itself never links MPI. The command's module, an example and some tests do.
option(INLACE_WITH_MPI "Let the command share jobs under mpirun, if MPI is installed" ON)

# A wheel must load on machines with another MPI or none, and reaches theirs through mpi4py.
if(INLACE_WITH_MPI AND NOT SKBUILD)
  set(MPI_CXX_SKIP_MPICXX ON)
  find_package(MPI COMPONENTS CXX)
endif()

if(INLACE_WITH_MPI AND MPI_CXX_FOUND)
  add_library(inlace_mpi_headers INTERFACE)
  target_link_libraries(inlace_mpi_headers INTERFACE inlace MPI::MPI_CXX)
endif()

# For tests: more ranks than cores, on this host's shared memory and loopback alone, also as root,
# and without the seconds of grace that mpirun gives ranks after a failure.
string(JOIN " " inlace_mpirun_options
  --allow-run-as-root --oversubscribe --bind-to none --mca plm isolated --mca pml ob1
  --mca btl self,vader --mca btl_vader_single_copy_mechanism none --mca oob_tcp_if_include lo
  --mca mpi_yield_when_idle 1 --mca odls_base_sigkill_timeout 0)
