#include "core/context_state.hpp"

#include <unistd.h>

#include "dataset/signals.hpp"
#include "net/local_transport.hpp"

namespace faro::python {
namespace {

/// The context whose job has called the Python code that this thread is running.
thread_local const ContextState* calling_context = nullptr;

class CalledBy {
 public:
  explicit CalledBy(const ContextState* context) : outer_(std::exchange(calling_context, context)) {}
  CalledBy(const CalledBy&) = delete;
  CalledBy& operator=(const CalledBy&) = delete;
  ~CalledBy() { calling_context = outer_; }

 private:
  const ContextState* outer_;
};

/// Python forgets a foreign thread, and its threading.local values, each time that it lets go of the GIL for the last
/// time. One of these keeps it known until it ends. Making it needs the GIL.
class KnownThread {
 public:
  KnownThread() { PyGILState_Ensure(); }
  KnownThread(const KnownThread&) = delete;
  KnownThread& operator=(const KnownThread&) = delete;
  ~KnownThread() {
    if (!nb::is_alive()) return;
    const nb::gil_scoped_acquire acquired;
    PyGILState_Release(PyGILState_LOCKED);
  }
};

std::shared_ptr<detail::Engine> start_engine(const Settings& settings, std::unique_ptr<detail::Transport> transport) {
  const nb::gil_scoped_release released;
  detail::clean_up_on_signals(detail::Signals::kUnhandled);
  if (!transport) transport = std::move(detail::make_local_transports(1).front());
  detail::RuntimeOptions options = detail::RuntimeOptions::for_caller(std::move(transport));
  options.records_run = true;
  return std::make_shared<detail::Engine>(settings, std::move(options));
}

}  // namespace

std::shared_ptr<ContextState> ContextState::make(const Settings& settings, std::unique_ptr<detail::Transport> transport,
                                                 nb::object on_progress) {
  return {new ContextState(settings, std::move(transport), std::move(on_progress)), [](ContextState* state) {
            if (!state->is_forked()) delete state;
          }};
}

ContextState::ContextState(const Settings& settings, std::unique_ptr<detail::Transport> transport,
                           nb::object on_progress)
    : owner_(getpid()),
      engine_(start_engine(settings, std::move(transport))),
      context_(std::make_unique<Context>(engine_)),
      on_progress_(std::move(on_progress)) {
  context_->on_progress([this](const Progress& progress) {
    stage_ = progress.stage;
    progress_ = progress;
  });
  engine_->runtime().on_tick([this] { tick(); });
}

bool ContextState::is_forked() const { return getpid() != owner_; }

void ContextState::tick() {
  if (is_closed_) return;
  const nb::gil_scoped_acquire acquired;
  try {
    const CalledBy called(this);
    if (!interruption_ && PyErr_CheckSignals() != 0) throw nb::python_error();
    if (!interruption_ && context_->rank() == 0)
      on_progress_(to_text(stage_), progress_.finished_tasks, progress_.total_tasks);
  } catch (const nb::python_error&) {
    interruption_ = std::current_exception();
  }
  // One call may run several actions, and each needs its own request.
  if (interruption_) context_->cancel();
  for (const auto& [thread, is_cancelled] : callbacks_) {
    if (interruption_ || *is_cancelled) PyThreadState_SetAsyncExc(thread, PyExc_KeyboardInterrupt);
  }
}

void ContextState::require_usable() const {
  if (is_forked())
    detail::fail(ErrorKind::kBadUsage, "the Context was made before a fork: make another in this process");
  if (calling_context == this)
    detail::fail(ErrorKind::kBadUsage, "a function that a job calls cannot use that job's Context");
}

bool ContextState::is_interrupted() const {
  return std::ranges::any_of(callbacks_, [](const auto& callback) { return callback.second->load(); });
}

void ContextState::run(const std::function<void()>& body) {
  require_usable();
  std::exception_ptr error;
  ++callers_;
  {
    const nb::gil_scoped_release released;
    const std::lock_guard lock(mutex_);
    try {
      body();
    } catch (...) {
      error = std::current_exception();
    }
    stage_.clear();
    progress_ = {};
    if (interruption_) error = std::exchange(interruption_, nullptr);
  }
  if (--callers_ == 0) std::exchange(retired_, {}).clear();
  if (error) std::rethrow_exception(error);
}

void ContextState::call_back(const std::function<void()>& body, const std::atomic<bool>& is_cancelled) {
  const bool is_foreign = PyGILState_GetThisThreadState() == nullptr;
  const nb::gil_scoped_acquire acquired;
  thread_local std::optional<KnownThread> known;
  if (is_foreign) known.emplace();
  const CalledBy called(this);
  const unsigned long thread = PyThread_get_thread_ident();
  callbacks_.emplace(thread, &is_cancelled);
  const auto leave = [thread](ContextState* self) {
    self->callbacks_.erase(thread);
    PyThreadState_SetAsyncExc(thread, nullptr);
  };
  const std::unique_ptr<ContextState, decltype(leave)> leaving(this, leave);
  try {
    body();
  } catch (const nb::python_error& error) {
    throw Error(nb::cast<std::string>(nb::repr(error.value())));
  }
}

void ContextState::retire(std::unique_ptr<Table> table) {
  if (callers_ != 0 || is_forked()) retired_.push_back(std::move(table));
}

bool ContextState::close(const std::optional<std::string>& failure) {
  if (is_forked()) return false;
  bool have_all_left = true;
  run([&] {
    if (std::exchange(is_closed_, true)) return;
    have_all_left =
        engine_->finish(failure ? std::optional(detail::Failure{ErrorKind::kUserCode, *failure}) : std::nullopt);
  });
  return have_all_left;
}

std::shared_ptr<nb::object> share_with_threads(nb::object object) {
  return {new nb::object(std::move(object)), [](nb::object* shared) {
            if (!nb::is_alive()) return;
            const nb::gil_scoped_acquire acquired;
            delete shared;
          }};
}

}  // namespace faro::python
