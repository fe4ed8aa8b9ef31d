#pragma once

#include <functional>
#include <string>
#include <vector>

#include "faro/settings.hpp"
#include "storage/file_system.hpp"

namespace faro {
class Context;
}  // namespace faro

namespace faro::test {

/// Runs `job` on `ranks` threads, each with a Context, over the in-process transport. Unless `settings` say
/// otherwise, each rank has 64M and two task threads. It fails the test if a rank throws or leaves scratch behind.
void run_ranks(int ranks, const Settings& settings, const std::function<void(Context&)>& job,
               detail::FileSystem& files = detail::posix_file_system());

/// The same, with settings for each rank. Returns what each threw, or an empty string.
[[nodiscard]] std::vector<std::string> try_ranks(const std::vector<Settings>& settings,
                                                 const std::function<void(Context&)>& job,
                                                 detail::FileSystem& files = detail::posix_file_system());

/// Small splits, spills every few records and merges of two, so that a few thousand records take every slow path.
[[nodiscard]] Settings tight_settings();

}  // namespace faro::test
