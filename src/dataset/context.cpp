#include "faro/context.hpp"

#include <exception>
#include <optional>

#include "base/host.hpp"
#include "dataset/engine.hpp"
#include "faro/version.hpp"
#include "net/local_transport.hpp"
#include "net/mpi_transport.hpp"

namespace faro {
namespace {

detail::EnginePtr make_engine(const Settings& settings, std::unique_ptr<detail::Transport> transport) {
  const bool launched = transport->size() > 1;
  return std::make_shared<detail::Engine>(
      settings, detail::RuntimeOptions{std::move(transport), detail::posix_file_system(), false, launched});
}

/// Makes the actions of ranks that are still at work fail, where they would wait for this one for ever.
void take_leave(detail::Engine& engine) {
  int finalized = 0;
  MPI_Finalized(&finalized);
  if (finalized != 0) return;
  std::optional<detail::Failure> failure;
  if (std::uncaught_exceptions() != 0) {
    failure = {ErrorKind::kUserCode,
               fmt::format("rank {} on {} threw an exception outside an action, and has left the Context",
                           engine.runtime().rank(), detail::host_name())};
  }
  try {
    engine.leave(0, std::move(failure));
  } catch (const Error&) {
    // Whichever rank failed has an exception of its own to report.
    return;
  }
}

}  // namespace

Context::Context(MPI_Comm communicator, const Settings& settings)
    : engine_(make_engine(settings, detail::make_mpi_transport(communicator))) {}

Context::Context(const Settings& settings)
    : engine_(make_engine(settings, std::move(detail::make_local_transports(1).front()))) {}

Context::~Context() {
  try {
    if (std::uncaught_exceptions() == 0 && engine_->runtime().has_succeeded()) engine_->write_metrics();
  } catch (...) {
    engine_->runtime().log().write(detail::LogLevel::kError, "{}", detail::current_failure().message);
  }
  take_leave(*engine_);
  engine_->close();
}

int Context::rank() const { return engine_->runtime().rank(); }

int Context::size() const { return engine_->runtime().size(); }

Metrics Context::metrics() const { return engine_->runtime().totals(); }

void Context::cancel() {
  engine_->runtime().coordinator().request_abort(fmt::format("rank {} cancelled the job", rank()));
}

void Context::on_progress(std::function<void(const Progress&)> callback) {
  engine_->runtime().on_progress(std::move(callback));
}

std::string_view version() { return FARO_VERSION; }

}  // namespace faro
