#include "dataset/signals.hpp"

#include <semaphore.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>

#include "cluster/launcher_task.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {
namespace {

/// mpirun sends KILL a second after TERM, or as soon as any rank has ended, so none ends before the others have had
/// most of that time to clean up.
constexpr std::chrono::milliseconds kCleanUpTime{800};

std::atomic<int> caught_signal = 0;
std::atomic<bool> parent_sent_term = false;
sem_t signal_arrived;
/// The process that has a thread which waits for that.
std::atomic<pid_t> listening_process = 0;

std::atomic<bool> usr1_asks_for_stop = false;
std::atomic<bool> stop_requested = false;
std::mutex listener_mutex;
const std::function<void()>* stop_listener = nullptr;

void end_by(int number) {
  static_cast<void>(std::signal(number, SIG_DFL));
  kill(getpid(), number);
}

/// A handler may do almost nothing, so it wakes a thread that may.
void note_signal(int number, siginfo_t* origin, void* /*context*/) {
  if (getpid() != listening_process) return end_by(number);
  const int interrupted_errno = errno;
  int none = 0;
  if (number == SIGUSR1 && usr1_asks_for_stop) {
    stop_requested = true;
  } else {
    if (number == SIGTERM && origin->si_pid == getppid()) parent_sent_term = true;
    caught_signal.compare_exchange_strong(none, number);
  }
  sem_post(&signal_arrived);
  errno = interrupted_errno;
}

void pass_on_stop_request() {
  const std::lock_guard lock(listener_mutex);
  if (stop_requested && stop_listener != nullptr) (*stop_listener)();
}

void await_signal(bool has_peers) {
  while (caught_signal == 0) {
    if (sem_wait(&signal_arrived) == 0) pass_on_stop_request();
  }
  const auto all_are_clean = std::chrono::steady_clock::now() + kCleanUpTime;
  TemporaryPath::remove_all_and_hold();
  if (has_peers && parent_sent_term) std::this_thread::sleep_until(all_are_clean);
  // What was finished is in the checkpoint already.
  if (caught_signal == SIGTERM && usr1_asks_for_stop) _exit(kStoppedStatus);
  end_by(caught_signal);
}

}  // namespace

void clean_up_on_signals(Signals taken) {
  if (listening_process.exchange(getpid()) == getpid()) return;
  sem_init(&signal_arrived, 0, 0);
  const std::optional<LauncherTask> task = LauncherTask::find();
  std::thread(await_signal, task && task->has_peers()).detach();
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGUSR1}) {
    struct sigaction action {};
    if (sigaction(number, nullptr, &action) != 0 || action.sa_handler == SIG_IGN) continue;
    if (taken == Signals::kUnhandled && action.sa_handler != SIG_DFL) continue;
    action = {};
    action.sa_sigaction = note_signal;
    action.sa_flags = SA_RESTART | SA_SIGINFO;
    sigaction(number, &action, nullptr);
  }
  // A log that reaches `ulimit -f` must not end the process. Unlike SIG_IGN, a handler is not inherited.
  if (taken == Signals::kAll) static_cast<void>(std::signal(SIGXFSZ, [](int) {}));
}

void take_usr1_as_stop_request() { usr1_asks_for_stop = true; }

StopListener::StopListener(std::function<void()> stop) : stop_(std::move(stop)) {
  const std::lock_guard lock(listener_mutex);
  stop_listener = &stop_;
  if (stop_requested) stop_();
}

StopListener::~StopListener() {
  const std::lock_guard lock(listener_mutex);
  stop_listener = nullptr;
}

void yield_to_signal() {
  while (caught_signal != 0) pause();
}

}  // namespace faro::detail
