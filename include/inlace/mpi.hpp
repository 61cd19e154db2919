#pragma once

// The only part of inlace that knows MPI. It is compiled with your program and against your MPI, so
// inlace.hpp leaves it out.

#include <mpi.h>

#include <array>
#include <string>
#include <utility>

#include "inlace/communicator.hpp"
#include "inlace/error.hpp"

namespace inlace {

namespace detail {

inline void check_mpi(int status) {
  if (status == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int length = 0;
  MPI_Error_string(status, text.data(), &length);
  throw DeviceError("MPI has failed: " + std::string(text.data(), length));
}

}  // namespace detail

/// Every rank of `comm` calls this, after MPI_Init. Jobs then make collective calls on `comm`,
/// which must stay valid while they do.
inline Communicator mpi_communicator(MPI_Comm comm) {
  int is_initialized = 0;
  MPI_Initialized(&is_initialized);
  if (is_initialized == 0) throw InputError("call MPI_Init before mpi_communicator");
  if (comm == MPI_COMM_NULL) throw InputError("the communicator is MPI_COMM_NULL");

  Communicator::Link link;
  MPI_Comm host = MPI_COMM_NULL;
  detail::check_mpi(MPI_Comm_rank(comm, &link.rank));
  detail::check_mpi(MPI_Comm_size(comm, &link.size));
  detail::check_mpi(MPI_Comm_split_type(comm, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &host));
  detail::check_mpi(MPI_Comm_rank(host, &link.rank_on_host));
  detail::check_mpi(MPI_Comm_free(&host));
  link.all_gather = [comm](std::span<std::byte> bytes, auto counts, auto offsets) {
    detail::check_mpi(MPI_Allgatherv(MPI_IN_PLACE, 0, MPI_BYTE, bytes.data(), counts.data(),
                                     offsets.data(), MPI_BYTE, comm));
  };
  return Communicator(std::move(link));
}

}  // namespace inlace
