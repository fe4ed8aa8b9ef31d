#include "memory/memory_pool.hpp"

#include <sanitizer/asan_interface.h>

#include <algorithm>
#include <chrono>
#include <iterator>
#include <memory>

#include "base/errors.hpp"
#include "base/sizes.hpp"

namespace faro::detail {

MemoryPool::SetAside::~SetAside() {
  const Lock lock(pool_.mutex_);
  pool_.set_aside_ -= bytes_;
}

bool MemoryPool::SetAside::try_resize(std::size_t bytes) {
  const Lock lock(pool_.mutex_);
  const std::size_t total = pool_.set_aside_ - bytes_ + bytes;
  if (total > pool_.capacity_ / 2) return false;
  pool_.set_aside_ = total;
  bytes_ = bytes;
  pool_.unmap_surplus();
  return true;
}

void MemoryPool::SetAside::resize(std::size_t bytes) {
  // Small steps are left to the next task's request, since the caller may be the thread that owns MPI.
  constexpr std::size_t kSlackBytes = 256 * kKiB;
  const bool grows = bytes > bytes_;
  const bool fits = try_resize(bytes);
  Lock lock(pool_.mutex_);
  if (fits) return grows ? pool_.evict_stored(lock, kSlackBytes) : void();
  pool_.refuse(purpose_, std::max(pool_.set_aside_ - bytes_ + bytes, pool_.capacity_ / 2), pool_.capacity_ / 2);
}

MemoryPool::MemoryPool(std::size_t capacity_bytes, int threads, std::uint64_t cap_bytes, std::size_t ceiling_bytes)
    : capacity_(capacity_bytes),
      threads_(static_cast<std::size_t>(threads)),
      cap_bytes_(cap_bytes),
      ceiling_(ceiling_bytes) {}

std::size_t MemoryPool::cache_bytes(std::size_t capacity_bytes, std::uint64_t cap_bytes) {
  // A sorted join or group, with the heap's copies and its output's.
  constexpr std::size_t kMostCopiesOfKey = 5;
  const std::size_t for_record = std::min(kMostCopiesOfKey * record_room_bytes(cap_bytes), capacity_bytes);
  return std::min(capacity_bytes / 8, capacity_bytes - for_record);
}

std::size_t MemoryPool::used_bytes() const {
  const Lock lock(mutex_);
  return used_;
}

std::size_t MemoryPool::stored_bytes() const {
  const Lock lock(mutex_);
  return stored_;
}

void MemoryPool::trim() {
  const Lock lock(mutex_);
  free_mappings_.clear();
  free_by_size_.clear();
  free_mapping_bytes_ = 0;
}

void MemoryPool::open_account() {
  const Lock lock(mutex_);
  ++active_tasks_;
  changed_.notify_all();
}

void MemoryPool::close_account(const Account& account) {
  const Lock lock(mutex_);
  --active_tasks_;
  headroom_ -= account.headroom_bytes;
  if (exclusive_ == &account) exclusive_ = nullptr;
  changed_.notify_all();
  others_idle_.notify_all();
}

std::size_t MemoryPool::share_bytes(const Account& account) const {
  const Lock lock(mutex_);
  return share(account);
}

std::size_t MemoryPool::share(const Account& account) const {
  return (capacity_ - set_aside_) / (exclusive_ == &account ? 1 : active_tasks_);
}

std::size_t MemoryPool::limit_bytes(const Account& account) const {
  // A record with its sort key may be twice the longest, but the key is not decoded.
  const std::size_t guess = std::min(headroom_, kCopiesOfRecord * record_room_bytes(cap_bytes_));
  const std::size_t copies = std::max(guess, account.known_copy_bytes);
  const std::size_t limit = std::min(capacity_, ceiling_ - std::min(copies, ceiling_));
  return limit - std::min(set_aside_, limit);
}

bool MemoryPool::try_charge(Account& account, std::size_t bytes) {
  Lock lock(mutex_);
  if (exclusive_ != nullptr && exclusive_ != &account) return false;
  if (account.held_bytes + account.headroom_bytes + bytes > share(account)) return false;
  if (used_ + set_aside_ + headroom_ + bytes > capacity_) return false;
  grant(lock, account, bytes);
  return true;
}

void MemoryPool::charge(Account& account, std::size_t bytes) {
  Lock lock(mutex_);
  const auto fits = [&] { return used_ + bytes <= limit_bytes(account); };
  while (true) {
    if (exclusive_ == &account || account.held_bytes + account.headroom_bytes + bytes > share(account)) {
      wait_until_alone(lock, account);
      if (!fits()) refuse("a task", used_ + bytes, limit_bytes(account));
      break;
    }
    if (exclusive_ == nullptr && fits()) break;
    // Whoever holds more than a share will spill at its next request, or end.
    wait_as_idle(lock);
  }
  grant(lock, account, bytes);
}

void MemoryPool::grant(Lock& lock, Account& account, std::size_t bytes) {
  // It is charged first, so that no other task takes the room that is being made.
  used_ += bytes;
  try {
    evict_stored(lock);
  } catch (...) {
    used_ -= bytes;
    changed_.notify_all();
    throw;
  }
  account.held_bytes += bytes;
}

void MemoryPool::evict_stored(Lock& lock, std::size_t slack_bytes) {
  const auto evict_some = [&] {
    is_evicting_ = true;
    lock.unlock();
    const auto finish = [&lock](MemoryPool* pool) {
      lock.lock();
      pool->is_evicting_ = false;
      pool->changed_.notify_all();
    };
    const std::unique_ptr<MemoryPool, decltype(finish)> finishing(this, finish);
    return evictor_();
  };
  // Each buffer may be a mapping of its own, and Linux allows a process 65,530 of those by default.
  constexpr std::size_t kMostStoredBuffers = 40000;
  while (stored_ != 0 && (committed_bytes() > capacity_ + slack_bytes || stored_buffers_ > kMostStoredBuffers)) {
    // What the evictor cannot find is being copied by a reader, or is on its way to the store.
    if (is_evicting_ || !evict_some()) changed_.wait_for(lock, std::chrono::milliseconds(1));
  }
}

void MemoryPool::make_exclusive(const Account& account) {
  Lock lock(mutex_);
  wait_until_alone(lock, account);
}

bool MemoryPool::is_exclusive(const Account& account) const {
  const Lock lock(mutex_);
  return exclusive_ == &account;
}

void MemoryPool::set_headroom(Account& account, std::size_t bytes) {
  const Lock lock(mutex_);
  headroom_ = headroom_ - account.headroom_bytes + bytes;
  account.headroom_bytes = bytes;
}

void MemoryPool::wait_as_idle(Lock& lock) {
  ++waiting_tasks_;
  others_idle_.notify_all();
  changed_.wait(lock);
  --waiting_tasks_;
}

void MemoryPool::wait_until_alone(Lock& lock, const Account& account) {
  while (exclusive_ != nullptr && exclusive_ != &account) wait_as_idle(lock);
  exclusive_ = &account;
  others_idle_.wait(lock, [this] { return waiting_tasks_ + 1 == active_tasks_; });
}

Mapping MemoryPool::back(std::size_t mapped_bytes) {
  Lock lock(mutex_);
  Mapping kept;
  // The latest of a size is the likeliest to be in the cache.
  if (const auto [first, end] = free_by_size_.equal_range(mapped_bytes); first != end) kept = take_free(std::prev(end));
  unmap_surplus();
  lock.unlock();
  if (kept.size() != mapped_bytes) return Mapping(mapped_bytes);
  ASAN_UNPOISON_MEMORY_REGION(kept.data(), mapped_bytes);
  return kept;
}

Mapping MemoryPool::take_free(FreeBySize::iterator entry) {
  Mapping mapping = std::move(*entry->second);
  free_mappings_.erase(entry->second);
  free_by_size_.erase(entry);
  free_mapping_bytes_ -= mapping.size();
  return mapping;
}

void MemoryPool::release(Account& account, std::size_t bytes, Mapping mapping) {
  const Lock lock(mutex_);
  account.held_bytes -= bytes;
  used_ -= bytes;
  keep_for_reuse(std::move(mapping));
}

void MemoryPool::store(Account& account, std::size_t bytes) {
  const Lock lock(mutex_);
  account.held_bytes -= bytes;
  used_ -= bytes;
  stored_ += bytes;
  ++stored_buffers_;
  changed_.notify_all();
}

void MemoryPool::release_stored(Mapping mapping) {
  const Lock lock(mutex_);
  stored_ -= mapping.size();
  --stored_buffers_;
  keep_for_reuse(std::move(mapping));
}

void MemoryPool::keep_for_reuse(Mapping mapping) {
  if (const std::size_t size = mapping.size(); size != 0) {
    ASAN_POISON_MEMORY_REGION(mapping.data(), size);
    free_by_size_.emplace(size, free_mappings_.insert(free_mappings_.end(), std::move(mapping)));
    free_mapping_bytes_ += size;
    unmap_surplus();
  }
  changed_.notify_all();
}

void MemoryPool::unmap_surplus() {
  while (!free_mappings_.empty() && committed_bytes() + free_mapping_bytes_ > capacity_)
    take_free(free_by_size_.lower_bound(free_mappings_.front().size()));
}

void MemoryPool::refuse(std::string_view who, std::size_t needed_bytes, std::size_t available_bytes) const {
  fail(kOutOfMemory, "{} needs {} at once, and --memory {} leaves it {}: try --memory {}", who,
       describe_size(needed_bytes), memory_option(cap_bytes_), describe_size(available_bytes),
       memory_option(cap_bytes_ + 3 * (needed_bytes - available_bytes) + cap_bytes_ / 2));
}

}  // namespace faro::detail
