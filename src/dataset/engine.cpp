#include "dataset/engine.hpp"

#include <random>
#include <utility>

#include "faro/context.hpp"

namespace faro::detail {

Engine::Engine(const Settings& settings, RuntimeOptions options) {
  const bool owns_process = options.owns_process;
  const Clock::time_point start = Clock::now();
  Config config = Config::from(settings);
  config.always_records_run = options.records_run;
  runtime_ = std::make_shared<Runtime>(std::move(config), std::move(options));
  runtime_->coordinator().together([&] {
    reporter_.emplace(*runtime_, owns_process, start);
    seed_ = std::stoull(runtime_->plan("the seed", [] {
      std::random_device device;
      return std::to_string(std::uniform_int_distribution<std::uint64_t>()(device));
    }));
    seed_ = receipts_.emplace(*runtime_).settle_seed(seed_);
    runtime_->on_action([this](std::uint64_t fingerprint) { receipts_->begin_action(fingerprint); });
    if (runtime_->is_driver() && runtime_->config().records_run() && !runtime_->config().dry_run)
      run_files_ = std::make_unique<RunFiles>(*runtime_, reporter_->metrics(), settings, owns_process);
  });
}

void Engine::write_metrics() {
  if (const std::unique_ptr<RunFiles> files = std::move(run_files_)) files->write_and_commit();
}

std::optional<int> Engine::leave(int status, std::optional<Failure> failure) {
  // How long a rank that failed outside an action waits for the others, which may be blocked in MPI calls of their own.
  constexpr std::chrono::seconds kPatience{10};
  if (std::exchange(has_left_, true)) return std::nullopt;
  const std::optional<int> agreed = runtime_->coordinator().leave(status, std::move(failure), kPatience);
  if (agreed && runtime_->has_succeeded() && runtime_->checkpoint() != nullptr) runtime_->checkpoint()->clear();
  return agreed;
}

bool Engine::finish(std::optional<Failure> failure) {
  try {
    if (!failure && runtime_->has_succeeded()) write_metrics();
  } catch (...) {
    runtime_->log().write(LogLevel::kError, "{}", current_failure().message);
  }
  bool have_all_left = false;
  try {
    have_all_left = runtime_->is_connected() && leave(0, std::move(failure));
  } catch (const Error&) {
    // Whichever rank failed has an exception of its own to report.
    have_all_left = runtime_->is_connected();
  }
  run_files_.reset();
  runtime_->close();
  return have_all_left;
}

std::string Engine::report_page() const { return run_files_ ? run_files_->page() : ""; }

Engine& engine_of(const Context& context) { return *context.engine_; }

std::uint64_t new_seed(Engine& engine) { return engine.new_seed(); }

const Schemas* schemas_of(const Engine& engine) { return &engine.schemas(); }

}  // namespace faro::detail
