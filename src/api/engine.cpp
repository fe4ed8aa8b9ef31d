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

void Engine::close() {
  metrics_file_.reset();
  runtime_->close();
}

const Schemas* schemas_of(const Engine& engine) { return &engine.schemas(); }

}  // namespace faro::detail
