#pragma once

#include <sys/types.h>

#include <atomic>
#include <map>
#include <mutex>
#include <optional>

#include "capsules.hpp"
#include "dataset/engine.hpp"
#include "faro/context.hpp"

namespace faro::python {

/// A Context as Python uses it: from any thread, one call at a time, with signals seen while a job runs. Its tables
/// share it. Each function needs the GIL, unless it says otherwise.
///
/// After a fork the child has none of its threads, and does not own its files. So there it is never used or destroyed.
class ContextState {
 public:
  /// Collective. Without a transport, it has one rank. `on_progress` is given the stage, and its finished and total
  /// tasks, a few times a second.
  [[nodiscard]] static std::shared_ptr<ContextState> make(const Settings& settings,
                                                          std::unique_ptr<detail::Transport> transport,
                                                          nb::object on_progress);
  ContextState(const Settings& settings, std::unique_ptr<detail::Transport> transport, nb::object on_progress);

  /// Runs `body` without the GIL, once no other thread is inside. If a signal's handler raises, the job is cancelled,
  /// and that exception is raised in place of its own.
  void run(const std::function<void()>& body);

  /// For a task's thread, without the GIL. Runs `body` with it, and lets a cancelled job interrupt that.
  void call_back(const std::function<void()>& body, const std::atomic<bool>& is_cancelled);
  /// Throws Error in the child of a fork, and in a function that this context's job has called.
  void require_usable() const;
  /// Whether the running job is waiting for a function that it has told to stop.
  [[nodiscard]] bool is_interrupted() const;

  /// Tables share files that only an idle Context may let go of, so one is kept until then.
  void retire(std::unique_ptr<Table> table);

  /// Collective. With a `failure`, the actions of the other ranks fail. Returns whether they have all left too.
  bool close(const std::optional<std::string>& failure);
  /// From any thread.
  void cancel() { context_->cancel(); }

  // These are for the body of run().
  [[nodiscard]] Context& context() const { return *context_; }
  [[nodiscard]] detail::Engine& engine() const { return *engine_; }

 private:
  [[nodiscard]] bool is_forked() const;
  /// On the thread that runs an action, without the GIL.
  void tick();

  const pid_t owner_;
  const std::shared_ptr<detail::Engine> engine_;
  const std::unique_ptr<Context> context_;
  const nb::object on_progress_;

  /// Held by the body of run(). It guards the members up to the next comment.
  std::mutex mutex_;
  bool is_closed_ = false;
  std::string stage_;
  Progress progress_;
  std::exception_ptr interruption_;

  /// The GIL guards the rest.
  int callers_ = 0;
  std::vector<std::unique_ptr<Table>> retired_;
  /// By their threads, each with its task's flag.
  std::map<unsigned long, const std::atomic<bool>*> callbacks_;
};

/// A Python object that any thread may copy and drop.
[[nodiscard]] std::shared_ptr<nb::object> share_with_threads(nb::object object);

}  // namespace faro::python
