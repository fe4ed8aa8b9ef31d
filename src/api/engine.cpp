#include "api/engine.hpp"

#include <utility>

namespace faro::detail {

Engine::Engine(const Settings& settings, Surroundings surroundings)
    : runtime_(std::make_shared<Runtime>(Config::from(settings), std::move(surroundings))) {
  // Claimed now, so that a bad name is refused before the work.
  runtime_->coordinator().together([this] {
    const std::string& path = runtime_->config().metrics_path;
    if (runtime_->is_driver() && !path.empty()) metrics_file_.emplace(runtime_->files(), path);
  });
}

void Engine::write_metrics() {
  if (!metrics_file_) return;
  const auto forget = [](std::optional<FileTarget>* file) { file->reset(); };
  const std::unique_ptr<std::optional<FileTarget>, decltype(forget)> once(&metrics_file_);
  metrics_file_->write(runtime_->run_metrics().to_json(runtime_->cluster()));
  metrics_file_->commit();
}

std::optional<int> Engine::leave(int status, std::optional<std::string> failure) {
  // How long a rank that failed outside an action waits for the others, which may be blocked in MPI calls of their own.
  constexpr std::chrono::seconds kPatience{10};
  if (std::exchange(has_left_, true)) return std::nullopt;
  return runtime_->coordinator().leave(status, std::move(failure), kPatience);
}

void Engine::close() {
  metrics_file_.reset();
  runtime_->close();
}

const Schemas* schemas_of(const Engine& engine) { return &engine.schemas(); }

}  // namespace faro::detail
