#pragma once

#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// Passes on at least the `limit` lowest keys of each group, and as few others as a small buffer allows. A record's
/// route is the size of the start of its key that names its group. Equal keys keep their order. For one task.
///
/// It holds records until it has twice as many as it last kept, sorts them, and keeps the lowest. The last that a full
/// group keeps is a bound, by which most later records are dropped at once. If too many are kept, it gives up.
class TopRecords final : public RecordSink {
 public:
  TopRecords(TaskMemory& memory, std::uint64_t limit, RecordSink& next);

  void write(RecordBatch batch) override;
  /// Passes on what it holds.
  void flush();

 private:
  struct Entry {
    RecordView record;
    bool is_bound;
  };

  [[nodiscard]] bool is_beyond_bound(const RecordView& record) const;
  /// The slot that has the bound of the record's group, or else the empty one where that belongs.
  [[nodiscard]] std::uint32_t& slot_of(const RecordView& record) const;
  [[nodiscard]] bool has_room(const RecordView& record) const;
  void trim();

  const std::uint64_t limit_;
  RecordSink& next_;
  Buffer bytes_;
  std::size_t used_bytes_ = 0;
  Buffer entries_;
  std::size_t count_ = 0;
  std::size_t count_at_trim_;
  /// Each is the number of an entry, from 1.
  Buffer slots_;
  bool has_bounds_ = false;
  bool has_given_up_ = false;
};

}  // namespace faro::detail
