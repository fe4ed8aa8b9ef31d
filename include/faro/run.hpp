#pragma once

#include <functional>
#include <string>
#include <vector>

#include "faro/settings.hpp"

namespace faro {

class Context;

/// Runs a program of faro's own, on every rank, and returns its exit status: 0, 2 after an error, or 75 when
/// USR1 has stopped a job that has a checkpoint.
///
/// It starts MPI if a launcher has started several tasks, caps the whole process's memory, removes scratch on a signal,
/// and prints an error once. It takes `--memory`, `--scratch`, `--threads`, `--set`, `--metrics`, `--report`, `--trace`
/// and `--checkpoint` off the command line, up to any `--`, and gives `job` the other arguments. A rank that throws,
/// even outside an action, ends the job on all.
[[nodiscard]] int run(int argc, char** argv, const std::function<void(Context&, const std::vector<std::string>&)>& job);

/// The same, for a program that reads its own command line. The exit status is the highest that any `job` returns.
[[nodiscard]] int run(const Settings& settings, const std::function<int(Context&)>& job);

/// The same, for a job that has at most one write, to `output`, and ends with it. If its checkpoint shows that an
/// earlier run has committed that write, the job is left at its first action, with a warning and status 0.
[[nodiscard]] int run_single_write(const Settings& settings, const std::string& output,
                                   const std::function<int(Context&)>& job);

}  // namespace faro
