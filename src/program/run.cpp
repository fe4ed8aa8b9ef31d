#include "faro/run.hpp"

#include <malloc.h>
#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <optional>

#include "dataset/engine.hpp"
#include "dataset/signals.hpp"
#include "faro/context.hpp"
#include "mpi/launcher.hpp"
#include "report/dry_run.hpp"

namespace faro {
namespace detail {
namespace {

constexpr int kErrorStatus = 2;

void prepare_process() {
  // glibc would raise this threshold as it goes, and then keep freed copies of large records in the RSS.
  mallopt(M_MMAP_THRESHOLD, 256 * kKiB);
  rlimit descriptors{};
  getrlimit(RLIMIT_NOFILE, &descriptors);
  descriptors.rlim_cur = descriptors.rlim_max;
  setrlimit(RLIMIT_NOFILE, &descriptors);
}

void print_error(int rank, const std::string& message) {
  yield_to_signal();
  Log(rank, LogLevel::kError).write(LogLevel::kError, "{}", message);
}

int run_job(const Launch& launch, const Settings& settings, const std::function<int(Context&)>& job) {
  const auto engine = std::make_shared<Engine>(
      settings,
      RuntimeOptions{launch.connect(), posix_file_system(), true, launch.has_peers() || launcher_relays(STDIN_FILENO)});
  Context context(engine);
  const StopListener listener([&] { engine->runtime().request_stop(); });
  int status = 0;
  std::optional<Failure> failure;
  try {
    status = job(context);
    engine->write_metrics();
    engine->reporter().summarize();
  } catch (const DryRunEnded&) {
    status = 0;
  } catch (...) {
    failure = current_failure();
  }
  if (const std::optional<int> agreed = engine->leave(status, failure)) return *agreed;
  throw Error(failure->message, failure->kind);
}

/// Takes faro's options out of `arguments`, as `--name VALUE` or `--name=VALUE`.
Settings take_settings(std::vector<std::string>& arguments) {
  constexpr std::array<std::string_view, 8> kOptions = {"--memory",  "--scratch", "--threads", "--set",
                                                        "--metrics", "--report",  "--trace",   "--checkpoint"};
  Settings settings;
  for (auto next = arguments.begin(); next != arguments.end() && *next != "--";) {
    const std::string option = next->substr(0, next->find('='));
    if (std::ranges::find(kOptions, option) == kOptions.end()) {
      ++next;
      continue;
    }
    const bool is_joined = option != *next;
    if (!is_joined && next + 1 == arguments.end()) fail(kBadUsage, "{} needs a value", option);
    const std::string value = is_joined ? next->substr(option.size() + 1) : next[1];
    option == "--set" ? settings.set(value) : settings.set(option.substr(2), value);
    next = arguments.erase(next, next + (is_joined ? 1 : 2));
  }
  return settings;
}

}  // namespace
}  // namespace detail

int run(const Settings& settings, const std::function<int(Context&)>& job) {
  // Before MPI starts, which may take seconds.
  if (!detail::Config::from(settings).checkpoint_path.empty()) detail::take_usr1_as_stop_request();
  detail::clean_up_on_signals();
  const detail::Launch launch;
  detail::prepare_process();
  try {
    return detail::run_job(launch, settings, job);
  } catch (const detail::AgreedError& error) {
    if (launch.prints_errors()) detail::print_error(launch.rank(), error.what());
    return std::string_view(error.what()).starts_with(detail::Runtime::kStopped) ? detail::kStoppedStatus
                                                                                 : detail::kErrorStatus;
  } catch (...) {
    // The other ranks have not heard of it.
    detail::print_error(launch.rank(), detail::current_failure().message);
    launch.abort(detail::kErrorStatus);
  }
}

int run(int argc, char** argv, const std::function<void(Context&, const std::vector<std::string>&)>& job) {
  std::vector<std::string> arguments(argv + std::min(argc, 1), argv + argc);
  Settings settings;
  std::exception_ptr bad_option;
  try {
    settings = detail::take_settings(arguments);
  } catch (const Error&) {
    // Thrown again inside the job, where it is printed once.
    bad_option = std::current_exception();
  }
  return run(settings, [&](Context& context) {
    if (bad_option) std::rethrow_exception(bad_option);
    job(context, arguments);
    return 0;
  });
}

}  // namespace faro
