#include "faro/context.hpp"

#include <exception>
#include <optional>

#include "base/host.hpp"
#include "dataset/engine.hpp"
#include "faro/version.hpp"
#include "net/local_transport.hpp"

namespace faro {

Context::Context(const Settings& settings)
    : engine_(std::make_shared<detail::Engine>(
          settings, detail::RuntimeOptions::for_caller(std::move(detail::make_local_transports(1).front())))) {}

Context::~Context() {
  std::optional<detail::Failure> failure;
  if (std::uncaught_exceptions() != 0) {
    failure = {ErrorKind::kUserCode,
               fmt::format("rank {} on {} threw an exception outside an action, and has left the Context", rank(),
                           detail::host_name())};
  }
  engine_->finish(std::move(failure));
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
