#include <list>
#include <vector>

#include "base/paths.hpp"
#include "dataset/engine.hpp"
#include "faro/context.hpp"
#include "faro/run.hpp"
#include "io/directory_target.hpp"

namespace faro {
namespace detail {
namespace {

/// Those of the job's files that name a descriptor which cannot be written.
std::vector<std::string> unwritable_descriptors(const Settings& settings, const std::string& output) {
  std::vector<std::string> paths;
  if (output != FileSystem::kStandardStream) paths.push_back(output);
  for (const auto& [name, value] : settings.assignments()) {
    if (name == "metrics" || name == "report" || name == "trace") paths.push_back(value);
  }
  std::erase_if(paths, [](const std::string& path) { return !names_unwritable_descriptor(path); });
  return paths;
}

int run_unless_committed(Context& context, const std::string& output, const std::function<int(Context&)>& job) {
  Engine& engine = engine_of(context);
  Runtime& runtime = engine.runtime();
  engine.receipts().expect_one_write();
  std::list<TemporaryPath> adopted;
  if (runtime.is_driver()) adopted = DirectoryTarget::adopt_staging_names(runtime.files(), output);
  try {
    return job(context);
  } catch (const Receipts::JobIsDone&) {
    if (runtime.is_driver()) {
      runtime.log().write(
          LogLevel::kWarning,
          "this command has written {} already, so nothing was done. To run it again, remove the directory {}", output,
          runtime.config().checkpoint_path);
    }
    return 0;
  }
}

}  // namespace
}  // namespace detail

int run_single_write(const Settings& settings, const std::string& output, const std::function<int(Context&)>& job) {
  // Once the job has started, a descriptor that the caller did not open may be one of faro's own, or of MPI's.
  const std::vector<std::string> unwritable = detail::unwritable_descriptors(settings, output);
  return run(settings, [&](Context& context) {
    if (context.rank() == 0 && !unwritable.empty()) {
      detail::fail(ErrorKind::kBadUsage, "cannot write {}: that descriptor is not open for writing{}",
                   unwritable.front(), context.size() > 1 ? ", and a launcher passes on only 1 and 2" : "");
    }
    return detail::run_unless_committed(context, output, job);
  });
}

}  // namespace faro
