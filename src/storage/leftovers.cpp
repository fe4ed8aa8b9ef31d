#include "storage/leftovers.hpp"

#include <unistd.h>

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

/// Tells a process from a later one with its number. Empty if there is no such process.
std::string start_time(const std::string& pid) {
  std::string line;
  std::getline(std::ifstream("/proc/" + pid + "/stat"), line);
  // The second field is the command's name, in brackets, and may hold spaces. The start time is the 22nd.
  std::istringstream fields(line.substr(line.rfind(')') + 1));
  std::string field;
  for (int number = 3; number <= 22; ++number) fields >> field;
  return field;
}

/// `owner` is PID-START_TIME-RANDOM.
bool is_dead(const std::string& owner) {
  std::istringstream parts(owner);
  std::string pid;
  std::string started;
  std::getline(std::getline(parts, pid, '-'), started, '-');
  return !started.empty() && start_time(pid) != started;
}

}  // namespace

std::string owned_name(std::string_view prefix) {
  return fmt::format("{}{}-{}-{}-{}", prefix, process_space(), getpid(), start_time(std::to_string(getpid())),
                     unique_name());
}

void remove_leftovers(FileSystem& files, const std::string& directory, std::string_view prefix,
                      const std::function<void(const std::string&)>& salvage) {
  const std::string from_here = fmt::format("{}{}-", prefix, process_space());
  try {
    for (const std::string& name : files.list(directory)) {
      if (!name.starts_with(from_here) || !is_dead(name.substr(from_here.size()))) continue;
      const std::string path = std::filesystem::path(directory) / name;
      if (!files.is_own(path)) continue;
      if (salvage) salvage(path);
      files.remove_all(path);
    }
  } catch (const IoError&) {
    // A directory that cannot be listed may still be written to.
    return;
  }
}

}  // namespace faro::detail
