#include "mpi/launcher.hpp"

#include <fmt/format.h>
#include <mpi.h>
#include <unistd.h>

#include <chrono>
#include <cstdint>
#include <cstdlib>
#include <thread>
#include <utility>

#include "base/host.hpp"
#include "base/ids.hpp"
#include "base/sizes.hpp"
#include "cluster/coordinator.hpp"
#include "mpi/mpi_transport.hpp"
#include "net/local_transport.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {
namespace {

std::string disconnected_tasks(const LauncherTask& task) {
  const std::string tasks = task.count ? counted(*task.count, "task") : "tasks";
  if (task.launcher == LauncherTask::Launcher::kSrun) {
    return fmt::format(
        "srun started {} that MPI does not connect, and each would do the whole job: use "
        "srun --mpi=pmix, or mpirun",
        tasks);
  }
  return fmt::format(
      "the launcher started {} that faro's MPI does not connect, and each would do the whole job: "
      "use the mpirun of the MPI that faro was built with{}",
      tasks, kIsOpenMpi ? ", which is Open MPI" : "");
}

/// What is known to go wrong in MPI_Init, which would abort or hang without saying why. Empty if nothing is.
std::string obstacle_to_mpi(const LauncherTask& task) {
  if (!task.mpi_parent.empty()) {
    return fmt::format(
        "faro was started by the MPI program {}, and a launcher's task can start MPI only once: "
        "give faro a launcher of its own, or call its library",
        task.mpi_parent);
  }
  if (!task.offers_mpi || (kIsOpenMpi && task.launcher == LauncherTask::Launcher::kHydra)) {
    return disconnected_tasks(task);
  }
  if (!task.claim_mpi()) {
    return "another faro command has started MPI in this task, and a launcher's task can do that only once: give "
           "each command an mpirun or srun of its own";
  }
  return "";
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

Launch::Launch(int thread_level) {
  int initialized = 0;
  MPI_Initialized(&initialized);
  if (is_mpi_turned_off()) return;
  task_ = LauncherTask::find();
  if (initialized == 0) {
    if (!task_ || !task_->has_peers()) return;
    refusal_ = obstacle_to_mpi(*task_);
    if (!refusal_.empty()) {
      rank_ = task_->rank;
      return;
    }
    tune_open_mpi();
    int provided = 0;
    MPI_Init_thread(nullptr, nullptr, thread_level, &provided);
    started_mpi_ = true;
  }
  uses_mpi_ = true;
  MPI_Comm_rank(MPI_COMM_WORLD, &rank_);
  MPI_Comm_size(MPI_COMM_WORLD, &size_);
  if (task_ && (task_->count ? std::cmp_not_equal(*task_->count, size_) : task_->rank >= size_)) {
    refusal_ = disconnected_tasks(*task_);
    rank_ = task_->rank;
  }
}

Launch::~Launch() {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (started_mpi_ && finalized == 0) MPI_Finalize();
}

bool Launch::prints_errors() const {
  if (rank_ == kDriverRank) return true;
  // Refused tasks cannot tell each other, so one keeps quiet only if task 0 is sure to be refused too: when srun itself
  // has started both. An mpirun ends the others once task 0 has failed.
  return !refusal_.empty() && environment_number("SLURM_TASK_PID") != static_cast<std::uint64_t>(getpid());
}

std::unique_ptr<Transport> Launch::connect() const {
  if (!refusal_.empty()) {
    // A launcher may end the job when any task fails, so task 0 is given time to print the error.
    if (rank_ != kDriverRank) std::this_thread::sleep_for(std::chrono::seconds(2));
    throw AgreedError(
        {kBadUsage, fmt::format("{}. To run a separate job in each task, set {}=1", refusal_, kNoMpiVariable)});
  }
  return uses_mpi_ ? make_mpi_transport(MPI_COMM_WORLD) : std::move(make_local_transports(1).front());
}

void Launch::abort(int status) const {
  TemporaryPath::remove_all_and_hold();
  if (uses_mpi_) MPI_Abort(MPI_COMM_WORLD, status);
  std::_Exit(status);
}

}  // namespace faro::detail
