#pragma once

#include <list>

#include "faro/settings.hpp"
#include "report/run_metrics.hpp"
#include "scheduler/runtime.hpp"

namespace faro::detail {

/// The metrics file, the page and the trace, as far as the settings ask for them. They belong to the driver.
class RunFiles {
 public:
  /// Claims the files, so that a bad name is refused before the work. The command line is recorded only if the process
  /// is faro's own.
  RunFiles(Runtime& runtime, const RunMetrics& metrics, Settings settings, bool owns_process);
  RunFiles(const RunFiles&) = delete;
  RunFiles& operator=(const RunFiles&) = delete;
  ~RunFiles();

  void write_and_commit();
  [[nodiscard]] std::string page() const;

 private:
  struct Claim;

  Runtime& runtime_;
  const RunMetrics& metrics_;
  const Settings settings_;
  const bool owns_process_;
  std::list<Claim> claims_;
};

}  // namespace faro::detail
