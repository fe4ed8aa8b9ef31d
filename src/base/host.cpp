#include "base/host.hpp"

#include <fmt/format.h>
#include <linux/magic.h>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <sys/statfs.h>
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
#include <limits>
#include <sstream>

#include "base/sizes.hpp"

namespace faro::detail {
namespace {

namespace fs = std::filesystem;

/// What statfs() calls the network file systems. Few of them are in the kernel's headers.
constexpr auto kNetworkMagics = std::to_array<std::uint32_t>({
    0x6969,      // NFS
    0x0BD00BD0,  // Lustre
    0x47504653,  // GPFS
    0x19830326,  // BeeGFS
    0x00C36400,  // CephFS
    0xAAD7AAEA,  // PanFS
    0x5346414F,  // AFS
    0xFF534D42,  // CIFS
    0xFE534D42,  // SMB 2
});

/// The figure after `label` in /proc/self/status, which gives sizes in KiB.
std::uint64_t status_bytes(std::string_view label) {
  std::ifstream status("/proc/self/status");
  std::uint64_t kibibytes = 0;
  for (std::string word; status >> word;) {
    if (word == label && status >> kibibytes) break;
  }
  return kibibytes * kKiB;
}

std::uint64_t thread_stack_bytes() {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  std::size_t bytes = 0;
  pthread_attr_getstacksize(&attributes, &bytes);
  pthread_attr_destroy(&attributes);
  return bytes;
}

void lower(MemoryLimit& limit, std::uint64_t bytes, std::string_view source) {
  if (bytes != 0 && bytes < limit.bytes) limit = {bytes, std::string(source)};
}

/// The folders of this process's cgroups that may have `controller`, in v1 or v2. Their ancestors' limits bind too.
std::vector<fs::path> cgroup_folders(const std::string& root, const std::string& controller) {
  std::vector<fs::path> folders;
  // Each line is ID:CONTROLLERS:PATH, with no controllers for v2.
  std::ifstream groups(root + "/proc/self/cgroup");
  for (std::string id, controllers, path;
       std::getline(groups, id, ':') && std::getline(groups, controllers, ':') && std::getline(groups, path);) {
    if (!controllers.empty() && (',' + controllers + ',').find(',' + controller + ',') == std::string::npos) continue;
    fs::path folder = fs::path(root + "/sys/fs/cgroup") / controllers;
    for (const fs::path& step : fs::path(path)) folders.push_back(folder /= step.relative_path());
  }
  return folders;
}

/// The number in a cgroup's file. No limit is spelt `max` or -1, and gives 0, as a missing file does.
std::uint64_t read_limit(const fs::path& file) {
  std::int64_t number = 0;
  return std::ifstream(file) >> number && number > 0 ? static_cast<std::uint64_t>(number) : 0;
}

/// The processors' worth of time that a cgroup may use, rounded up, or 0.
std::uint64_t processor_quota(const fs::path& folder) {
  std::uint64_t quota = 0;
  std::uint64_t period = 0;
  if (!(std::ifstream(folder / "cpu.max") >> quota >> period)) {
    quota = read_limit(folder / "cpu.cfs_quota_us");
    period = read_limit(folder / "cpu.cfs_period_us");
  }
  return period == 0 ? 0 : divide_up(quota, period);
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

std::uint64_t resident_bytes() {
#ifdef FARO_SANITIZED
  return 10 * kMiB;
#else
  return status_bytes("VmRSS:");
#endif
}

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

MemoryLimit host_memory_limit(const std::string& root) {
  MemoryLimit limit{static_cast<std::uint64_t>(sysconf(_SC_PHYS_PAGES) * sysconf(_SC_PAGESIZE)), "the host's RAM"};
  for (const fs::path& folder : cgroup_folders(root, "memory")) {
    // Above memory.high a process is not killed, but throttled to a crawl.
    for (const char* file : {"memory.max", "memory.high", "memory.limit_in_bytes"}) {
      lower(limit, read_limit(folder / file), "the cgroup's limit");
    }
  }
  const auto number = [](const char* name) { return environment_number(name).value_or(0); };
  lower(limit, number("SLURM_MEM_PER_NODE") * kMiB, "Slurm's allocation");
  lower(limit, number("SLURM_MEM_PER_CPU") * number("SLURM_CPUS_ON_NODE") * kMiB, "Slurm's allocation");
  // Only sbatch and salloc set those. What srun itself was asked for shows as a limit on the RSS, which Linux ignores.
  if (rlimit resident{}; environment("SLURM_JOB_ID") && getrlimit(RLIMIT_RSS, &resident) == 0) {
    lower(limit, resident.rlim_cur, "Slurm's allocation");
  }
  return limit;
}

std::vector<MappingLimit> mapping_limits() {
  // glibc reserves this much address space for each thread's heap. Only what is used of it counts as data.
  constexpr std::uint64_t kArenaBytes = 64 * kMiB;
  std::vector<MappingLimit> limits;
  const auto add = [&](auto resource, std::string_view label, std::uint64_t arena_bytes, const char* source) {
    rlimit limit{};
    if (getrlimit(resource, &limit) != 0 || limit.rlim_cur == RLIM_INFINITY) return;
    const std::uint64_t mapped_bytes = std::min<std::uint64_t>(status_bytes(label), limit.rlim_cur);
    limits.push_back({limit.rlim_cur - mapped_bytes, thread_stack_bytes() + arena_bytes, source});
  };
  add(RLIMIT_AS, "VmSize:", kArenaBytes, "ulimit -v");
  add(RLIMIT_DATA, "VmData:", 0, "ulimit -d");
  return limits;
}

int host_processor_limit(const std::string& root) {
  std::uint64_t least = environment_number("SLURM_CPUS_ON_NODE").value_or(0);
  for (const fs::path& folder : cgroup_folders(root, "cpu")) {
    const std::uint64_t quota = processor_quota(folder);
    if (quota != 0 && (least == 0 || quota < least)) least = quota;
  }
  return static_cast<int>(std::min<std::uint64_t>(least, std::numeric_limits<int>::max()));
}

Medium medium_of(const std::string& path) {
  struct statfs system {};
  if (statfs(path.c_str(), &system) != 0) return Medium::kLocalDisk;
  const auto magic = static_cast<std::uint32_t>(system.f_type);
  if (magic == TMPFS_MAGIC || magic == RAMFS_MAGIC) return Medium::kMemory;
  return std::ranges::count(kNetworkMagics, magic) != 0 ? Medium::kNetwork : Medium::kLocalDisk;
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

std::string process_status_field(int process, int number) {
  std::ostringstream text;
  text << std::ifstream(fmt::format("/proc/{}/stat", process)).rdbuf();
  // The second field is the program's name in parentheses, and may have blanks.
  const std::string line = text.str();
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  for (int next = 3; next <= number; ++next) fields >> field;
  return fields ? field : "";
}

}  // namespace faro::detail
