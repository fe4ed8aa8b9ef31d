#include "storage/leftovers.hpp"

#include <unistd.h>

#include <array>
#include <cerrno>
#include <charconv>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>

#include "base/checksum.hpp"
#include "base/errors.hpp"
#include "base/host.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {
namespace {

/// Is the same for exactly those processes that number processes alike.
std::string process_space() {
  std::string machine;
  std::ifstream("/etc/machine-id") >> machine;
  std::error_code ignored;
  const std::string pid_namespace = std::filesystem::read_symlink("/proc/self/ns/pid", ignored);
  return fmt::format("{:08x}", checksum(0, fmt::format("{} {} {}", host_name(), machine, pid_namespace)) >> 32);
}

/// Tells a process from a later one with its number. Empty if /proc does not show the process.
std::string start_time_of(pid_t process) { return process_status_field(process, 22); }

/// Whether it has ended, and only waits for its parent to notice.
bool is_zombie(pid_t process) {
  // The state is that of the first thread, which the others may outlive.
  const std::string state = process_status_field(process, 3);
  return state == "X" || (state == "Z" && process_status_field(process, 20) == "1");
}

/// `owner` is PID-START_TIME-RANDOM.
NameOwner state_of_process(const std::string& owner) {
  std::istringstream parts(owner);
  std::string pid;
  std::string started;
  std::getline(std::getline(parts, pid, '-'), started, '-');
  pid_t number = 0;
  std::from_chars(pid.data(), pid.data() + pid.size(), number);
  if (started.empty() || number <= 0) return NameOwner::kUnknown;
  const std::string start_time = start_time_of(number);
  // /proc may hide the processes of other users.
  if (start_time.empty() && (::kill(number, 0) == 0 || errno == EPERM)) return NameOwner::kUnknown;
  if (start_time != started || is_zombie(number)) return NameOwner::kDead;
  return number == ::getpid() ? NameOwner::kThisProcess : NameOwner::kAlive;
}

}  // namespace

std::string owned_name(std::string_view prefix) {
  return fmt::format("{}{}-{}-{}-{}", prefix, process_space(), getpid(), start_time_of(getpid()), unique_name());
}

bool is_owned_name(std::string_view name, std::string_view prefix) {
  return name.starts_with(prefix) && name.size() - name.rfind('-') == kUniqueNameLength + 1 &&
         name_matches(std::string(name.substr(prefix.size())), "+([0-9a-f])-+([0-9])-*([0-9])-+([0-9a-f])");
}

NameOwner owner_of(std::string_view name, std::string_view prefix) {
  const std::string from_here = fmt::format("{}{}-", prefix, process_space());
  if (!name.starts_with(from_here)) return NameOwner::kUnknown;
  return state_of_process(std::string(name.substr(from_here.size())));
}

void remove_leftovers(FileSystem& files, const std::string& directory, std::string_view prefix) {
  try {
    // The directory may have millions of other files.
    std::vector<std::string> dead;
    files.for_each_name(directory, [&](std::string_view name) {
      if (name.starts_with(prefix) && owner_of(name, prefix) == NameOwner::kDead) dead.emplace_back(name);
    });
    for (const std::string& name : dead) {
      const std::string path = std::filesystem::path(directory) / name;
      if (files.is_own(path)) files.remove_all(path);
    }
  } catch (const IoError&) {
    // A directory that cannot be listed may still be written to.
    return;
  }
}

}  // namespace faro::detail
