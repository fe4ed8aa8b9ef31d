#include "scheduler/visibility.hpp"

#include <algorithm>
#include <cstddef>

#include "base/errors.hpp"
#include "base/sizes.hpp"

namespace faro::detail {
namespace {

/// The description of the first that this rank does not see, or nothing.
std::string first_missing(FileSystem& files, const std::vector<SharedPath>& paths) {
  const auto missing = std::ranges::find_if(paths, [&](const SharedPath& shared) {
    return files.fresh_status(shared.path).type == FileStatus::Type::kMissing;
  });
  return missing != paths.end() ? missing->description : "";
}

}  // namespace

void require_on_every_host(Runtime& runtime, const std::vector<SharedPath>& paths) {
  const Cluster& cluster = runtime.cluster();
  if (cluster.hosts == 1) return;
  // One rank looks for each host, to spare the file server.
  const std::string missing = cluster.is_first_on_host(runtime.rank()) ? first_missing(runtime.files(), paths) : "";
  runtime.coordinator().agree("the paths that all hosts need", missing, [&](const std::vector<std::string>& by_rank) {
    const auto first = std::ranges::find_if_not(by_rank, &std::string::empty);
    if (first == by_rank.end()) return "";
    const auto others = static_cast<std::size_t>(std::ranges::count(by_rank, *first)) - 1;
    fail(kIo, "{} is visible on {}, but not on {}{}: put it on a file system that all hosts share", *first,
         cluster.ranks[kDriverRank].host, cluster.ranks[static_cast<std::size_t>(first - by_rank.begin())].host,
         others == 0 ? "" : " or on " + counted(others, "other host"));
  });
}

}  // namespace faro::detail
