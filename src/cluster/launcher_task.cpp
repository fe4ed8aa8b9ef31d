#include "cluster/launcher_task.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <string_view>

#include "base/host.hpp"

namespace faro::detail {
namespace {

using Launcher = LauncherTask::Launcher;

std::string process_file(pid_t process, std::string_view name) { return fmt::format("/proc/{}/{}", process, name); }

/// Zero if /proc does not show the process.
std::int64_t process_field(pid_t process, int number) {
  return std::strtoll(process_status_field(process, number).c_str(), nullptr, 10);
}

pid_t parent_of(pid_t process) { return static_cast<pid_t>(process_field(process, 4)); }
bool has_controlling_terminal() { return process_field(getpid(), 7) != 0; }
std::int64_t start_time_of(pid_t process) { return process_field(process, 22); }

bool was_started_with(pid_t process, const std::string& assignment) {
  std::ifstream variables(process_file(process, "environ"));
  for (std::string variable; std::getline(variables, variable, '\0');) {
    if (variable == assignment) return true;
  }
  return false;
}

bool is_mpi_program(pid_t process) {
  // A preloaded profiler brings the library into every shell, too. MPI's threads tell the two apart.
  if (environment("LD_PRELOAD") && process_field(process, 20) == 1) return false;
  std::ifstream mappings(process_file(process, "maps"));
  for (std::string line; std::getline(mappings, line);) {
    if (line.find("/libmpi") != std::string::npos) return true;
  }
  return false;
}

/// Finds the task's leader: the oldest ancestor that was started with this process's value of `variable`.
LauncherTask trace_task(Launcher launcher, const char* variable, const char* count_name, const char* rank_name) {
  LauncherTask task{.launcher = launcher,
                    .count = count_name != nullptr ? environment_number(count_name) : std::nullopt,
                    .rank = static_cast<int>(environment_number(rank_name).value_or(0)),
                    .leader = getpid()};
  const std::string assignment = fmt::format("{}={}", variable, environment(variable).value_or(""));
  for (pid_t parent = getppid(); was_started_with(parent, assignment); parent = parent_of(parent)) {
    task.leader = parent;
    if (is_mpi_program(parent)) std::getline(std::ifstream(process_file(parent, "comm")), task.mpi_parent);
  }
  return task;
}

/// Slurm never unsets SLURM_PTY_PORT, so every srun from such a shell inherits it. Its tasks have no terminal, though.
bool is_in_interactive_step() {
  return environment("SLURM_PTY_PORT") && environment_number("SLURM_PROCID") == 0 && has_controlling_terminal() &&
         environment_number("SLURM_TASK_PID") != static_cast<std::uint64_t>(getpid());
}

/// A step inherits the PMIx variables of the step that its srun ran in. Slurm's name for a step ends with its number.
bool has_pmix_for_this_step() {
  const std::string name = environment("PMIX_NAMESPACE").value_or("");
  const std::optional<std::string> step = environment("SLURM_STEP_ID");
  return environment("PMIX_RANK") && (!step || !name.starts_with("slurm.pmix.") || name.ends_with('.' + *step));
}

LauncherTask srun_task() {
  LauncherTask task = trace_task(Launcher::kSrun, "SLURM_TASK_PID", "SLURM_STEP_NUM_TASKS", "SLURM_PROCID");
  task.offers_mpi = has_pmix_for_this_step() || environment_number("PMI_SIZE") == task.count;
  if (is_in_interactive_step()) task.count = 1;
  return task;
}

}  // namespace

std::optional<LauncherTask> LauncherTask::find() {
  // An mpirun comes first, because in a Slurm job its tasks inherit the variables of the step that holds its daemons.
  if (environment("OMPI_COMM_WORLD_SIZE")) {
    return trace_task(Launcher::kOpenMpi, "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_SIZE", "OMPI_COMM_WORLD_RANK");
  }
  // Hydra's -pmi-port gives no count.
  if (environment("PMI_ID")) return trace_task(Launcher::kHydra, "PMI_ID", nullptr, "PMI_ID");
  if (environment("PMI_SIZE") && environment("MPI_LOCALNRANKS")) {
    return trace_task(Launcher::kHydra, "MPI_LOCALNRANKS", "PMI_SIZE", "PMI_RANK");
  }
  const bool is_in_step = environment("SLURM_STEP_NUM_TASKS").has_value();
  // `srun --mpi=pmi2` sets PMI_JOBID too.
  if (environment("PMI_RANK") && !(is_in_step && environment("PMI_JOBID"))) {
    return trace_task(Launcher::kOther, "PMI_RANK", "PMI_SIZE", "PMI_RANK");
  }
  if (is_in_step) return srun_task();
  if (!environment("PMIX_RANK")) return std::nullopt;
  LauncherTask task = trace_task(Launcher::kOther, "PMIX_RANK", nullptr, "PMIX_RANK");
  // An MPI program that has no launcher sets this variable for itself, and its children inherit it.
  if (task.rank == 0 && is_mpi_program(parent_of(task.leader))) return std::nullopt;
  return task;
}

bool LauncherTask::claim_mpi() const {
  // The launcher removes this directory when the job ends.
  const std::optional<std::string> directory = environment("PMIX_SERVER_TMPDIR");
  if (!directory) return true;
  const std::string marker = fmt::format("{}/faro-mpi-{}-{}", *directory, leader, start_time_of(leader));
  // No command can follow the leader.
  if (leader == getpid()) return access(marker.c_str(), F_OK) != 0;
  const int descriptor = open(marker.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (descriptor < 0) return errno != EEXIST;
  close(descriptor);
  return true;
}

bool is_mpi_turned_off() { return environment(kNoMpiVariable).value_or("0") != "0"; }

bool has_launched_peers() {
  const std::optional<LauncherTask> task = LauncherTask::find();
  return task && task->has_peers() && !is_mpi_turned_off();
}

bool launcher_relays(int descriptor) {
  const std::optional<LauncherTask> task = LauncherTask::find();
  if (!task) return false;
  const std::string name = fmt::format("fd/{}", descriptor);
  std::error_code error;
  const std::string own = std::filesystem::read_symlink(process_file(getpid(), name), error);
  // mpirun reads a task's output through a terminal. What is typed into one is too little to be lost.
  const bool is_output_terminal = descriptor != STDIN_FILENO && isatty(descriptor) != 0;
  if (!own.starts_with("pipe:") && !own.starts_with("socket:") && !is_output_terminal) return false;
  // A pipe that the leader does not share was made inside the task.
  const std::string leaders = std::filesystem::read_symlink(process_file(task->leader, name), error);
  return error || leaders == own;
}

}  // namespace faro::detail
