// A small job of several stages, and ways to run it through faults.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "faro/settings.hpp"
#include "net/transport.hpp"
#include "storage/file_system.hpp"
#include "support/temporary_directory.hpp"

namespace faro {
class Context;
}  // namespace faro

namespace faro::test {

/// Hooks into every rank's transport, from its loop thread.
struct TransportHooks {
  /// Before each message or chunk is sent, and each poll. It may throw.
  std::function<void(bool is_sending)> before = nullptr;
  /// After a chunk has come. It may change the bytes, and returns how many count as having come.
  std::function<std::size_t(std::span<char>)> after_chunk = nullptr;
};

struct Rig {
  int ranks = 2;
  /// On top of 64M, one thread, small splits, three partitions, and a file for each map output.
  Settings settings = {};
  detail::FileSystem* files = &detail::posix_file_system();
  TransportHooks transport = {};
};

/// A directory with `in`, `scratch/`, and in time `out`.
class FaultyJob {
 public:
  explicit FaultyJob(int lines = 120);

  /// Gives the first error that any rank threw, even in starting, or "no error".
  std::string run(const Rig& rig, const std::function<void(Context&)>& job) const;

  /// Counts the words of `in`, and sorts them by count, into `output`: a shuffle that combines, a spool, a range
  /// shuffle and a write.
  void count_and_sort(const Context& context, const std::string& output) const;
  std::string count_and_sort(const Rig& rig, const std::string& output) const;
  [[nodiscard]] const std::string& expected() const { return expected_; }

  /// The paths of the files in scratch whose names have `part` in them.
  [[nodiscard]] std::vector<std::string> scratch_files(std::string_view part = "") const;

  const TemporaryDirectory directory;

 private:
  std::string expected_;
};

/// Flips a bit near the end of a file.
void flip_bit(const std::string& path);

}  // namespace faro::test
