// What the operating system says about this process and its host.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace faro::detail {

[[nodiscard]] std::string host_name();

/// The processors that this process may run on. A launcher may have pinned it to fewer than the host has.
[[nodiscard]] std::vector<int> allowed_processors();

/// In a build with a sanitizer, whose own memory is outside the cap, this is what a normal build starts with.
[[nodiscard]] std::uint64_t resident_bytes();
[[nodiscard]] std::uint64_t peak_resident_bytes();

/// The processor time that the calling thread has used.
[[nodiscard]] std::uint64_t thread_cpu_ns();

/// How many more files this process may open.
[[nodiscard]] int spare_descriptors();

struct MemoryLimit {
  std::uint64_t bytes = 0;
  std::string source;
};

/// The least of Slurm's allocation on this host, the limits of this process's cgroups, and RAM. /proc and /sys are
/// read below `root`.
[[nodiscard]] MemoryLimit host_memory_limit(const std::string& root = "");

/// A limit on the memory that one process may map, touched or not.
struct MappingLimit {
  /// What the process has not mapped yet.
  std::uint64_t spare_bytes = 0;
  /// What each new thread takes of that.
  std::uint64_t thread_bytes = 0;
  std::string source;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& spare_bytes& thread_bytes& source;
  }
};

/// Those of `ulimit -v` and `ulimit -d` that are set.
[[nodiscard]] std::vector<MappingLimit> mapping_limits();

/// The least of Slurm's CPUs on this host and the quotas of this process's cgroups, or 0 if there is neither. These
/// need not show in allowed_processors().
[[nodiscard]] int host_processor_limit(const std::string& root = "");

/// Where a file system keeps its files.
enum class Medium : std::uint8_t { kLocalDisk, kMemory, kNetwork };

[[nodiscard]] Medium medium_of(const std::string& path);

/// An environment variable that is set and not empty.
[[nodiscard]] std::optional<std::string> environment(const char* name);
[[nodiscard]] std::optional<std::uint64_t> environment_number(const char* name);

/// Field `number` of /proc/PID/stat, from the third on, as proc(5) counts them. Empty if /proc does not show the
/// process.
[[nodiscard]] std::string process_status_field(int process, int number);

}  // namespace faro::detail
