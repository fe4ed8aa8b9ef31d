#pragma once

#include <memory>

#include "net/transport.hpp"

namespace faro::detail {

[[nodiscard]] bool has_launcher();

/// MPI for a program of faro's own. Starting MPI takes a third of a second, so without a launcher it is never started.
class Launch {
 public:
  Launch();
  Launch(const Launch&) = delete;
  Launch& operator=(const Launch&) = delete;
  /// Collective. Finalises MPI, if this started it.
  ~Launch();

  [[nodiscard]] bool uses_mpi() const { return uses_mpi_; }
  [[nodiscard]] int rank() const { return rank_; }

  /// Collective. Throws AgreedError if srun started several tasks, but not as one MPI job.
  [[nodiscard]] std::unique_ptr<Transport> connect() const;

  /// Ends every rank at once, for when they cannot be told.
  [[noreturn]] void abort(int status) const;

 private:
  bool uses_mpi_ = false;
  bool started_mpi_ = false;
  /// One of several tasks of an srun, and alone in its world.
  bool is_stray_ = false;
  int rank_ = 0;
};

}  // namespace faro::detail
