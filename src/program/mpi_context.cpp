// It is apart from the rest of Context, so that a program which never calls it needs no MPI library.
#include "dataset/engine.hpp"
#include "faro/context.hpp"
#include "mpi/mpi_transport.hpp"

namespace faro {

Context::Context(MPI_Comm communicator, const Settings& settings)
    : engine_(std::make_shared<detail::Engine>(
          settings, detail::RuntimeOptions::for_caller(detail::make_mpi_transport(communicator)))) {}

}  // namespace faro
