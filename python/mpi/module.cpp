// faro._mpi: all of the package that needs an MPI library. It is imported only for a job of several ranks.
#include <mpi.h>
#include <nanobind/stl/string.h>

#include <array>

#include "capsules.hpp"
#include "mpi/launcher.hpp"
#include "mpi/mpi_transport.hpp"

namespace faro::python {
namespace {

/// It is never destroyed by the process's exit, at which a child of a fork must not finalise MPI.
detail::Launch* launch = nullptr;

std::string library_version() {
  std::array<char, MPI_MAX_LIBRARY_VERSION_STRING> text{};
  int size = 0;
  MPI_Get_library_version(text.data(), &size);
  return text.data();
}

nb::capsule connect(const std::function<std::unique_ptr<detail::Transport>()>& make) {
  const auto without_gil = [&] {
    const nb::gil_scoped_release released;
    return make();
  };
  return to_capsule(without_gil(), kTransportCapsule);
}

nb::capsule join_world() {
  return connect([] {
    // A library that reads a table's Arrow stream may do so on a thread of its own.
    if (launch == nullptr) launch = new detail::Launch(MPI_THREAD_SERIALIZED);
    return launch->connect();
  });
}

nb::capsule join_communicator(MPI_Fint handle) {
  return connect([handle] { return detail::make_mpi_transport(MPI_Comm_f2c(handle)); });
}

}  // namespace
}  // namespace faro::python

NB_MODULE(_mpi, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  using namespace faro::python;
  translate_errors();
  module.attr("IS_OPEN_MPI") = faro::detail::kIsOpenMpi;
  module.def("library_version", library_version);
  module.def("join_world", join_world);
  module.def("join_communicator", join_communicator);
  module.def("finalize", [] { delete std::exchange(launch, nullptr); });
}
