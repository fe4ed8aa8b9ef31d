#include "io/directory_lock.hpp"

#include <sys/stat.h>

#include <algorithm>
#include <condition_variable>
#include <filesystem>
#include <mutex>
#include <optional>
#include <random>
#include <system_error>
#include <tuple>
#include <utility>

#include "base/errors.hpp"
#include "storage/leftovers.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {
namespace {

constexpr const char* kLockFile = "/lock";
constexpr std::chrono::seconds kHeartbeatInterval{1};
constexpr std::chrono::milliseconds kLockPollInterval{50};
/// A killed process keeps its threads and its locks for a moment.
constexpr std::chrono::milliseconds kDyingTime{500};

enum class Flock { kHeld, kFree, kUnknown };

Flock flock_in(FileSystem& files, const std::string& staging_path) {
  try {
    return files.open(staging_path + kLockFile, FileSystem::Mode::kWriteInto)->try_lock() ? Flock::kFree : Flock::kHeld;
  } catch (const IoError&) {
    return Flock::kUnknown;
  }
}

[[noreturn]] void refuse_second_run(const std::string& directory) {
  fail(kBadUsage, "another run is writing to {}: wait for it to end, or name another directory", directory);
}

void beat_until_stopped(const std::stop_token& stop, FileSystem& files, const std::string& path) {
  std::mutex mutex;
  std::unique_lock lock(mutex);
  std::condition_variable_any stopped;
  while (!stopped.wait_for(lock, stop, kHeartbeatInterval, [&] { return stop.stop_requested(); })) {
    try {
      files.touch(path);
    } catch (...) {
      // A fault that lasts also fails the job's own writes, which report it.
      continue;
    }
  }
}

}  // namespace

DirectoryLock::DirectoryLock(FileSystem& files, std::string directory, std::string staging_path,
                             const std::string& earlier_staging)
    : files_(files),
      directory_(std::move(directory)),
      staging_path_(std::move(staging_path)),
      earlier_name_(std::filesystem::path(earlier_staging).filename()) {
  while (true) {
    std::vector<std::string> dead = other_staging_names();
    std::erase_if(dead, [this](const std::string& name) { return !is_abandoned(name); });
    files_.make_directory(staging_path_, ACCESSPERMS);
    const std::vector<std::string> present = other_staging_names();
    if (std::ranges::includes(dead, present)) {
      for (const std::string& name : present) abandoned_.push_back(directory_ + name);
      return;
    }
    // Two runs have started together. Each that sees the other withdraws, and tries again after a random time.
    files_.remove_all(staging_path_);
    std::this_thread::sleep_for(std::chrono::milliseconds(std::random_device()() % kLockPollInterval.count()));
  }
}

void DirectoryLock::hold() {
  locked_file_ = files_.open(staging_path_ + kLockFile, FileSystem::Mode::kOpenOrCreate);
  try {
    // Another run may have it for an instant, to see whether it is free.
    if (!locked_file_->try_lock()) {
      std::this_thread::sleep_for(kLockPollInterval / 2);
      std::ignore = locked_file_->try_lock();
    }
  } catch (const IoError&) {
    // This file system has no flock.
    locked_file_.reset();
  }
  try {
    heartbeat_ = std::jthread(beat_until_stopped, std::ref(files_), staging_path_);
  } catch (const std::system_error&) {
    // Where no thread can start, the process and the flock still show that the run lives.
    return;
  }
}

std::vector<std::string> DirectoryLock::other_staging_names() const {
  files_.refresh(directory_);
  std::vector<std::string> names;
  files_.for_each_name(directory_, [&](std::string_view name) {
    if (is_owned_name(name, kStagingPrefix) && name != earlier_name_ && !staging_path_.ends_with(name)) {
      names.emplace_back(name);
    }
  });
  std::ranges::sort(names);
  return names;
}

bool DirectoryLock::is_abandoned(const std::string& name) const {
  const std::string path = directory_ + name;
  const auto start = std::chrono::steady_clock::now();
  const std::int64_t first_beat_ns = files_.fresh_status(path).modified_ns;
  std::optional<std::chrono::nanoseconds> first_silence;
  bool was_locked = false;
  for (;; std::this_thread::sleep_for(kLockPollInterval)) {
    const NameOwner owner = owner_of(name, kStagingPrefix);
    if (owner == NameOwner::kDead || (owner == NameOwner::kThisProcess && !TemporaryPath::is_in_use(name))) return true;
    const FileStatus status = files_.fresh_status(path);
    if (status.type == FileStatus::Type::kMissing) {
      // A run that only withdrew never took its lock. One that did may have committed meanwhile.
      if (was_locked) refuse_second_run(directory_);
      return false;
    }

    const auto waited = std::chrono::steady_clock::now() - start;
    const Flock flock = flock_in(files_, path);
    was_locked = was_locked || flock == Flock::kHeld;
    if (owner != NameOwner::kUnknown || status.modified_ns != first_beat_ns || flock == Flock::kHeld) {
      if (waited < kDyingTime) continue;
      // A program may live on after its job has failed, and has left its staged parts for a later run.
      if (owner == NameOwner::kAlive && flock == Flock::kFree) return true;
      refuse_second_run(directory_);
    }
    // A free flock says nothing of another host, since some file systems keep each host's locks apart.
    if (!first_silence) first_silence = std::chrono::nanoseconds(file_server_time_ns() - first_beat_ns) - waited;
    if (std::max(*first_silence, {}) + waited >= kLease) return true;
  }
}

std::int64_t DirectoryLock::file_server_time_ns() const {
  // The hosts' own clocks may differ from the one that gives files their times.
  const TemporaryPath probe(files_, fmt::format("{}{}clock-{}", directory_, kStagingPrefix, unique_name()));
  return files_.open(probe.path(), FileSystem::Mode::kCreatePrivate)->status().modified_ns;
}

}  // namespace faro::detail
