#pragma once

#include <condition_variable>
#include <cstddef>
#include <cstdint>
#include <functional>
#include <limits>
#include <list>
#include <map>
#include <mutex>
#include <string_view>

#include "memory/mapping.hpp"

namespace faro::detail {

/// One rank's memory, shared by its task threads through TaskMemory.
///
/// With N tasks running, each may hold 1/N of it. A task that cannot do with that becomes exclusive: the others spill
/// and wait at their next request, until it ends. Freed mappings are kept for reuse, since fresh ones are costly to
/// fault in, but never beyond the capacity. What no task is using may hold StoredBuffers.
class MemoryPool {
 public:
  /// A task's standing. Only the pool changes it, on that task's thread.
  struct Account {
    std::size_t held_bytes = 0;
    /// Left free for the copies that a caller's functions make of a large record.
    std::size_t headroom_bytes = 0;
    /// The part of the headroom that is more than a guess. The task sets it.
    std::size_t known_copy_bytes = 0;
  };

  /// Takes memory from the pool for something that lives on the heap and outlasts tasks, such as a plan.
  class SetAside {
   public:
    SetAside(MemoryPool& pool, std::string_view purpose) : pool_(pool), purpose_(purpose) {}
    SetAside(const SetAside&) = delete;
    SetAside& operator=(const SetAside&) = delete;
    ~SetAside();

    /// Fails if less than half of the pool would be left.
    [[nodiscard]] bool try_resize(std::size_t bytes);
    /// Throws Error instead. It may have stored buffers written out.
    void resize(std::size_t bytes);
    [[nodiscard]] std::size_t size() const { return bytes_; }

   private:
    MemoryPool& pool_;
    std::string_view purpose_;
    std::size_t bytes_ = 0;
  };

  /// `cap_bytes` is the `--memory` that this pool came from, an eighth of which a record may be. The heap's copies of a
  /// large record may borrow from the rank's reserve, until they and the pool reach `ceiling_bytes`.
  MemoryPool(std::size_t capacity_bytes, int threads, std::uint64_t cap_bytes,
             std::size_t ceiling_bytes = std::numeric_limits<std::size_t>::max());

  [[nodiscard]] std::size_t capacity_bytes() const { return capacity_; }
  [[nodiscard]] std::size_t threads() const { return threads_; }
  [[nodiscard]] static std::size_t record_room_bytes(std::uint64_t cap_bytes) { return cap_bytes / 8; }
  /// The size for one kind of cache, which is held for speed alone and cannot spill. It leaves room for the longest
  /// record and its copies, which under a small cap is all.
  [[nodiscard]] static std::size_t cache_bytes(std::size_t capacity_bytes, std::uint64_t cap_bytes);
  [[nodiscard]] std::size_t cache_bytes() const { return cache_bytes(capacity_, cap_bytes_); }
  [[nodiscard]] std::size_t fair_cache_bytes() const { return cache_bytes() / threads_; }
  /// What a task can count on while every thread is busy.
  [[nodiscard]] std::size_t fair_share_bytes() const { return capacity_ / threads_; }
  [[nodiscard]] std::size_t used_bytes() const;
  [[nodiscard]] std::size_t stored_bytes() const;

  /// `evictor` frees some StoredBuffers, and says whether it found any. It runs on the thread that needs the room, on
  /// one at a time, and may throw. Set it while no task runs.
  void set_evictor(std::function<bool()> evictor) { evictor_ = std::move(evictor); }

  /// Returns the mappings that are kept for reuse to the system.
  void trim();

 private:
  friend class TaskMemory;
  friend class Buffer;
  friend class StoredBuffer;
  using Lock = std::unique_lock<std::mutex>;

  /// A caller's function is given a decoded copy of a record, and commonly returns another.
  static constexpr std::size_t kCopiesOfRecord = 2;

  void open_account();
  void close_account(const Account& account);

  [[nodiscard]] std::size_t share_bytes(const Account& account) const;
  /// Never waits. Fails where the task should spill instead.
  [[nodiscard]] bool try_charge(Account& account, std::size_t bytes);
  /// For a task that has nothing left to spill. Waits for others, and throws Error if even the whole pool will not do.
  void charge(Account& account, std::size_t bytes);
  /// Returns once every other task has ended or is waiting.
  void make_exclusive(const Account& account);
  [[nodiscard]] bool is_exclusive(const Account& account) const;
  void set_headroom(Account& account, std::size_t bytes);

  /// Backs `mapped_bytes` of what was just charged, which may be none of it, and unmaps what no longer fits.
  [[nodiscard]] Mapping back(std::size_t mapped_bytes);
  void release(Account& account, std::size_t bytes, Mapping mapping);
  void store(Account& account, std::size_t bytes);
  void release_stored(Mapping mapping);

  /// Charges `bytes`, which fit but for the stored buffers.
  void grant(Lock& lock, Account& account, std::size_t bytes);
  /// Returns once the stored buffers fit beside all else, within `slack_bytes`.
  void evict_stored(Lock& lock, std::size_t slack_bytes = 0);
  [[nodiscard]] std::size_t committed_bytes() const { return used_ + set_aside_ + headroom_ + stored_; }
  void keep_for_reuse(Mapping mapping);
  [[nodiscard]] std::size_t share(const Account& account) const;
  /// What all tasks may hold, when this one can spill no more.
  [[nodiscard]] std::size_t limit_bytes(const Account& account) const;
  void wait_as_idle(Lock& lock);
  void wait_until_alone(Lock& lock, const Account& account);
  using FreeBySize = std::multimap<std::size_t, std::list<Mapping>::iterator>;
  Mapping take_free(FreeBySize::iterator entry);
  void unmap_surplus();
  [[noreturn]] void refuse(std::string_view who, std::size_t needed_bytes, std::size_t available_bytes) const;

  const std::size_t capacity_;
  const std::size_t threads_;
  const std::uint64_t cap_bytes_;
  const std::size_t ceiling_;

  mutable std::mutex mutex_;
  std::condition_variable changed_;
  std::condition_variable others_idle_;
  std::size_t used_ = 0;
  std::size_t set_aside_ = 0;
  std::size_t headroom_ = 0;
  std::size_t stored_ = 0;
  std::size_t stored_buffers_ = 0;
  std::function<bool()> evictor_;
  bool is_evicting_ = false;
  std::size_t active_tasks_ = 0;
  std::size_t waiting_tasks_ = 0;
  const Account* exclusive_ = nullptr;
  /// The latest to be freed is last. Those of sizes that are no longer asked for drift to the front, and go first.
  std::list<Mapping> free_mappings_;
  FreeBySize free_by_size_;
  std::size_t free_mapping_bytes_ = 0;
};

}  // namespace faro::detail
