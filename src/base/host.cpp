#include "base/host.hpp"

#include <sched.h>
#include <sys/resource.h>
#include <sys/utsname.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cstdlib>
#include <ctime>
#include <filesystem>
#include <fstream>
#include <iterator>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

namespace fs = std::filesystem;

/// The figure after `label` in /proc/self/status, which gives sizes in KiB.
std::uint64_t status_bytes(std::string_view label) {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == label && status >> kibibytes) break;
  }
  return kibibytes * kKiB;
}

void lower(MemoryLimit& limit, std::uint64_t bytes, std::string_view source) {
  if (bytes != 0 && bytes < limit.bytes) limit = {bytes, std::string(source)};
}

/// Each line of /proc/self/cgroup is ID:CONTROLLERS:PATH, with no controllers for v2. An ancestor's limit binds too.
void lower_to_cgroups(MemoryLimit& limit) {
  std::ifstream groups("/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && controllers != "memory") continue;
    const char* const file = controllers.empty() ? "memory.max" : "memory.limit_in_bytes";
    fs::path folder = fs::path("/sys/fs/cgroup") / controllers;
    for (const fs::path& step : fs::path(path)) {
      folder /= step.relative_path();
      if (std::uint64_t bytes = 0; std::ifstream(folder / file) >> bytes) lower(limit, bytes, "the cgroup's limit");
    }
  }
}

}  // namespace

std::string host_name() {
  utsname names{};
  uname(&names);
  return names.nodename;
}

std::vector<int> allowed_processors() {
  std::array<cpu_set_t, 8> sets{};
  sched_getaffinity(0, sizeof sets, sets.data());
  std::vector<int> processors;
  for (std::size_t processor = 0; processor < sets.size() * CPU_SETSIZE; ++processor) {
    if (CPU_ISSET_S(processor, sizeof sets, sets.data())) processors.push_back(static_cast<int>(processor));
  }
  return processors;
}

std::uint64_t resident_bytes() { return status_bytes("VmRSS:"); }

std::uint64_t peak_resident_bytes() { return status_bytes("VmHWM:"); }

std::uint64_t thread_cpu_ns() {
  timespec time{};
  clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
  return static_cast<std::uint64_t>(time.tv_sec * 1'000'000'000 + time.tv_nsec);
}

int spare_descriptors() {
  constexpr rlim_t kPlenty = 1 << 20;
  rlimit limit{};
  getrlimit(RLIMIT_NOFILE, &limit);
  std::error_code ignored;
  const auto open = std::distance(fs::directory_iterator("/proc/self/fd", ignored), {});
  return static_cast<int>(std::min(limit.rlim_cur, kPlenty)) - static_cast<int>(open);
}

MemoryLimit host_memory_limit() {
  MemoryLimit limit{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), "the host's RAM"};
  lower_to_cgroups(limit);
  const auto number = [](const char* name) { return environment_number(name).value_or(0); };
  lower(limit, number("SLURM_MEM_PER_NODE") * kMiB, "Slurm's allocation");
  lower(limit, number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE") * kMiB, "Slurm's allocation");
  return limit;
}

std::optional<std::string> environment(const char* name) {
  const char* const value = std::getenv(name);
  if (value == nullptr || *value == '\0') return std::nullopt;
  return value;
}

std::optional<std::uint64_t> environment_number(const char* name) {
  const std::string text = environment(name).value_or("");
  std::uint64_t number = 0;
  if (std::from_chars(text.data(), text.data() + text.size(), number).ec != std::errc{}) return std::nullopt;
  return number;
}

}  // namespace faro::detail
