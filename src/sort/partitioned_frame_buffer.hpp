#pragma once

#include <cstddef>
#include <cstdint>

#include "memory/page_list.hpp"
#include "sort/record_buffer.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail {

/// The bypass writer's memory: each partition has a chain of frames, and a record is copied once, to the end of its
/// chain. Nothing is sorted, and the frames are written from where they lie. It cannot order by key.
class PartitionedFrameBuffer final : public RecordBuffer {
 public:
  PartitionedFrameBuffer(const TaskResources& task, int partitions);

  /// Whether a frame of useful size for each partition fits in a quarter of a share.
  [[nodiscard]] static bool suits(int partitions, std::size_t share_bytes);

  std::size_t insert(RecordBatch batch, const Growth& growth) override;
  [[nodiscard]] std::size_t size_bytes() const override { return pages_.size_bytes(); }
  [[nodiscard]] bool empty() const override { return pages_.page_count() == 0; }
  void drain(FrameWriter& out, Order order) override;

 private:
  /// Lies in a page, before its records.
  struct Link {
    Link* next;
    std::uint32_t size_bytes;
    std::uint32_t records;

    char* data() { return reinterpret_cast<char*>(this + 1); }
  };

  /// The last link's counts are kept here while it fills, so that an insert touches one line of this and one of it.
  struct Chain {
    char* cursor;
    std::uint32_t room;
    std::uint32_t records;
    Link* first;
    Link* last;

    void close_link() const;
  };

  bool add_link(Chain& chain, std::size_t record_bytes, const Growth& growth);

  const std::size_t link_bytes_;
  const std::size_t most_frame_records_;
  Buffer chains_;
  PageList pages_;
};

}  // namespace faro::detail
