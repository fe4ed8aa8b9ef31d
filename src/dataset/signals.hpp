#pragma once

#include <functional>

namespace faro::detail {

/// The exit status of a job that a signal has stopped, and that has a checkpoint.
constexpr int kStoppedStatus = 75;

/// A signal that is ignored is never taken.
enum class Signals { kAll, kUnhandled };

/// From now on TERM, INT, HUP, PIPE and, unless it asks for a stop, USR1 remove every TemporaryPath, and then end the
/// process as they would have. In the child of a fork, they only end it until this is called there.
void clean_up_on_signals(Signals taken = Signals::kAll);

/// From now on USR1 does not end the process, but asks for a stop, and TERM ends it with kStoppedStatus.
void take_usr1_as_stop_request();

/// Calls `stop` if a stop has been asked for, or is while this lives. That may be on another thread.
class StopListener {
 public:
  explicit StopListener(std::function<void()> stop);
  StopListener(const StopListener&) = delete;
  StopListener& operator=(const StopListener&) = delete;
  ~StopListener();

 private:
  std::function<void()> stop_;
};

/// If a fatal signal has come, never returns: the errors that the clean-up causes are not worth reporting.
void yield_to_signal();

}  // namespace faro::detail
