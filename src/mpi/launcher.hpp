#pragma once

#include <mpi.h>

#include <memory>
#include <optional>
#include <string>

#include "cluster/launcher_task.hpp"
#include "net/transport.hpp"

namespace faro::detail {

/// MPI for a program of faro's own. Starting MPI takes a third of a second, and a launcher's task can do it only once,
/// so a job of one rank never starts it.
class Launch {
 public:
  explicit Launch(int thread_level = MPI_THREAD_FUNNELED);
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  /// Collective. Finalises MPI, if this started it.
  ~Launch();

  [[nodiscard]] bool has_peers() const { return size_ > 1; }
  [[nodiscard]] int rank() const { return rank_; }
  /// Whether this process is the one to print an error that every rank has.
  [[nodiscard]] bool prints_errors() const;

  /// Collective. Throws AgreedError if the launcher's tasks cannot be the ranks of one job.
  [[nodiscard]] std::unique_ptr<Transport> connect() const;

  /// Ends every rank at once, for when they cannot be told.
  [[noreturn]] void abort(int status) const;

 private:
  /// Empty without a launcher, and if the user has asked for a job of this process alone.
  std::optional<LauncherTask> task_;
  bool uses_mpi_ = false;
  bool started_mpi_ = false;
  int rank_ = 0;
  int size_ = 1;
  /// Why no job may run, or empty.
  std::string refusal_;
};

}  // namespace faro::detail
