#include "cluster/launcher.hpp"

#include <fmt/core.h>
#include <mpi.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>

#include "base/host.hpp"
#include "base/ids.hpp"
#include "cluster/coordinator.hpp"
#include "net/local_transport.hpp"
#include "net/mpi_transport.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {
namespace {

/// How many tasks srun started as peers of this process. The tasks of an srun that mpirun made are its daemons, and
/// `srun --pty` gives a shell, whose commands are the user's own.
std::uint64_t srun_tasks() {
  if (environment("OMPI_COMM_WORLD_SIZE") || environment_number("PMI_SIZE") == 1 || environment("SLURM_PTY_PORT"))
    return 0;
  return environment_number("SLURM_STEP_NUM_TASKS").value_or(0);
}

/// Defaults for Open MPI. What the user has set stays.
void tune_open_mpi() {
  const auto suggest = [](const char* name, const char* value) { setenv(name, value, 0); };
  // The loop thread sleeps by itself, and a yield would hand its core to a task for a whole time slice.
  suggest("OMPI_MCA_mpi_yield_when_idle", "0");
  const auto ranks = environment_number("OMPI_COMM_WORLD_SIZE");
  // On one host, looking for network hardware is half of the start-up, and of no use.
  if (ranks && ranks == environment_number("OMPI_COMM_WORLD_LOCAL_SIZE")) suggest("OMPI_MCA_pml", "ob1");
}

}  // namespace

bool has_launcher() {
  // Open MPI's mpirun and `srun --mpi=pmix` set the first two; MPICH's launchers and `srun --mpi=pmi2` the last.
  return environment("OMPI_COMM_WORLD_SIZE") || environment("PMIX_RANK") || environment("PMI_RANK");
}

Launch::Launch() {
  int initialized = 0;
  MPI_Initialized(&initialized);
  started_mpi_ = initialized == 0 && has_launcher();
  uses_mpi_ = initialized != 0 || started_mpi_;
  if (started_mpi_) {
    tune_open_mpi();
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }
  int size = 1;
  if (uses_mpi_) {
    MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
  }
  is_stray_ = size == 1 && srun_tasks() > 1;
  if (is_stray_) rank_ = static_cast<int>(environment_number("SLURM_PROCID").value_or(0));
}

Launch::~Launch() {
  if (started_mpi_) MPI_Finalize();
}

std::unique_ptr<Transport> Launch::connect() const {
  if (is_stray_) {
    // Slurm may end the step when any task fails, so the one that prints the error is given a start.
    if (rank_ != kDriverRank) std::this_thread::sleep_for(std::chrono::seconds(2));
    throw AgreedError(
        {kBadUsage, fmt::format("srun started {} tasks that MPI does not connect, and each would do the whole job: use "
                                "srun --mpi=pmix, or "
                                "mpirun. If they are meant to be separate jobs, unset SLURM_STEP_NUM_TASKS",
                                srun_tasks())});
  }
  return uses_mpi_ ? make_mpi_transport(MPI_COMM_WORLD) : std::move(make_local_transports(1).front());
}

void Launch::abort(int status) const {
  TemporaryPath::remove_all_and_hold();
  if (uses_mpi_) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace faro::detail
