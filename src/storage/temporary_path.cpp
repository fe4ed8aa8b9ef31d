#include "storage/temporary_path.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cstdint>
#include <mutex>
#include <random>
#include <utility>
#include <vector>

namespace faro::detail {
namespace {

/// Signals are per process, so this is the engine's one global.
struct Registry {
  std::mutex mutex;
  std::vector<const TemporaryPath*> paths;
};

Registry& registry() {
  // Never destroyed: a signal may come while the process exits.
  static auto* const instance = new Registry;
  return *instance;
}

}  // namespace

TemporaryPath::TemporaryPath(FileSystem& files, std::string path, Removal removal)
    : files_(files), path_(std::move(path)), removal_(removal) {
  const std::lock_guard lock(registry().mutex);
  registry().paths.push_back(this);
}

TemporaryPath::~TemporaryPath() {
  remove();
  const std::lock_guard lock(registry().mutex);
  std::erase(registry().paths, this);
}

bool TemporaryPath::is_in_use(std::string_view name) {
  const std::string ending = fmt::format("/{}", name);
  const std::lock_guard lock(registry().mutex);
  return std::ranges::any_of(registry().paths, [&](const TemporaryPath* own) { return own->path_.ends_with(ending); });
}

void TemporaryPath::without_interruption(const std::function<void()>& commit) {
  const std::lock_guard lock(registry().mutex);
  commit();
}

void TemporaryPath::remove_all_and_hold() {
  registry().mutex.lock();
  // Newest first, so that a directory is emptied before it is tried.
  for (std::size_t index = registry().paths.size(); index-- > 0;) registry().paths[index]->remove();
}

void TemporaryPath::remove() const {
  if (getpid() != owner_) return;
  if (removal_ == Removal::kIfEmpty) {
    files_.remove_if_empty(path_);
  } else if (removal_ == Removal::kAlways) {
    files_.remove_all(path_);
  }
}

std::string unique_name() {
  // Making one asks the processor what it offers, which is slow in a virtual machine.
  thread_local std::random_device random;
  return fmt::format("{:08x}{:04x}", random(), static_cast<std::uint16_t>(random()));
}

}  // namespace faro::detail
