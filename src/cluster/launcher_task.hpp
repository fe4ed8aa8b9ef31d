// What the environment and /proc say about the launcher, before MPI has started.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string>

namespace faro::detail {

/// A task is one of the processes that a launcher starts, with all its descendants. Each of them inherits the
/// launcher's variables, but only one of them can start MPI, and only once.
struct LauncherTask {
  enum class Launcher : std::uint8_t {
    kOpenMpi,
    /// The mpiexec of MPICH, Intel MPI and MVAPICH.
    kHydra,
    /// Any other launcher that speaks PMI or PMIx.
    kOther,
    kSrun,
  };

  /// The task that this process belongs to, if there is one.
  [[nodiscard]] static std::optional<LauncherTask> find();

  Launcher launcher = Launcher::kOther;
  /// How many tasks run this command, if the launcher tells. A command typed into the shell of `srun --pty` has one.
  std::optional<std::uint64_t> count;
  int rank = 0;
  /// Whether the launcher offers MPI a way to find the other tasks.
  bool offers_mpi = true;
  /// The process that the launcher itself started.
  pid_t leader = 0;
  /// The name of an ancestor in this task that is an MPI program, or empty.
  std::string mpi_parent;

  [[nodiscard]] bool has_peers() const { return count != 1; }

  /// Notes that this process starts MPI. Returns false if an earlier faro in this task has done so.
  [[nodiscard]] bool claim_mpi() const;
};

/// With this in its environment, each task runs a job of its own.
constexpr const char* kNoMpiVariable = "FARO_NO_MPI";
[[nodiscard]] bool is_mpi_turned_off();
/// Whether a launcher has started other tasks, which this one should run its job with.
[[nodiscard]] bool has_launched_peers();

/// Whether standard input or output is still the pipe or terminal that a launcher copies to or from its own.
[[nodiscard]] bool launcher_relays(int descriptor);

}  // namespace faro::detail
