#pragma once

#include <mpi.h>

#include <memory>

#include "net/transport.hpp"

namespace faro::detail {

#ifdef OPEN_MPI
constexpr bool kIsOpenMpi = true;
#else
constexpr bool kIsOpenMpi = false;
#endif

/// Works on a duplicate of `communicator`, so every rank of it must call this, and MPI errors become exceptions.
[[nodiscard]] std::unique_ptr<Transport> make_mpi_transport(MPI_Comm communicator);

}  // namespace faro::detail
