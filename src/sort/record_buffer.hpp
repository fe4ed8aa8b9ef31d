#pragma once

#include <cstddef>

#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"
#include "storage/frame_writer.hpp"

namespace faro::detail {

/// Records are always in partition order. This is their order within a partition; ties keep the order of arrival.
enum class Order { kArrival, kKey };

/// Holds records in memory until they are spilled or written out.
class RecordBuffer {
 public:
  virtual ~RecordBuffer() = default;

  /// Copies records from the start of `batch` while `growth` gives it memory, and returns how many it took.
  [[nodiscard]] virtual std::size_t insert(RecordBatch batch, const Growth& growth) = 0;

  [[nodiscard]] virtual std::size_t size_bytes() const = 0;
  [[nodiscard]] virtual bool empty() const = 0;

  /// Writes everything and frees its memory, without asking for any.
  virtual void drain(FrameWriter& out, Order order) = 0;
};

}  // namespace faro::detail
