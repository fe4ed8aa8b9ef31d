#pragma once

#include <vector>

#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// The records of a join's smaller side, by key, in no more memory than it is given. For one task.
class JoinTable {
 public:
  /// The record's bytes follow it.
  struct Entry {
    /// The next that has the same key.
    Entry* next;
    std::uint32_t size;
    std::uint32_t key_size : 30;
    bool can_match : 1;
    bool is_matched : 1;

    [[nodiscard]] const char* data() const { return reinterpret_cast<const char*>(this + 1); }
    [[nodiscard]] std::string_view key() const { return {data(), key_size}; }
    [[nodiscard]] RecordView record() const { return {data(), size, key_size, key_size, 0}; }
  };

  JoinTable(TaskMemory& memory, std::size_t budget_bytes) : memory_(memory), budget_bytes_(budget_bytes) {}

  /// False if it is full. An empty table takes any record. One that cannot match is kept, but never found.
  [[nodiscard]] bool try_add(const RecordView& record, bool can_match);
  /// Ends the adding.
  void build_index();
  void clear();

  /// Null if it is empty.
  [[nodiscard]] const Entry* latest() const { return latest_; }
  /// Sets the first entry that has each record's key, or null.
  void find(std::span<const RecordView> records, Entry** found) const;

  template <class Visit>
  void for_each(const Visit& visit) const {
    for (const Page& page : pages_) {
      for (char* at = page.buffer.data(); at != page.buffer.data() + page.used_bytes;) {
        auto* const entry = reinterpret_cast<Entry*>(at);
        at += entry_bytes(entry->size);
        visit(*entry);
      }
    }
  }

 private:
  struct Page {
    Buffer buffer;
    std::size_t used_bytes = 0;
  };

  [[nodiscard]] static std::size_t entry_bytes(std::size_t record_bytes) {
    return (sizeof(Entry) + record_bytes + alignof(Entry) - 1) / alignof(Entry) * alignof(Entry);
  }
  [[nodiscard]] static std::size_t slots_for(std::size_t entries) { return std::bit_ceil(entries + entries / 2 + 1); }
  [[nodiscard]] std::size_t next_page_bytes() const;
  /// The slot that has `key`, or else the empty one where it belongs.
  [[nodiscard]] std::uint64_t& slot_for(std::string_view key, std::uint64_t hash) const;
  void insert(std::span<Entry* const> entries);

  TaskMemory& memory_;
  const std::size_t budget_bytes_;
  std::vector<Page> pages_;
  std::size_t page_bytes_ = 0;
  std::size_t count_ = 0;
  Entry* latest_ = nullptr;
  /// Each has an entry's address, the top byte of its key's hash, and between them a one-byte Bloom filter of the keys
  /// whose search starts at this slot.
  Buffer slots_;
};

}  // namespace faro::detail
