#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "storage/frame_writer.hpp"
#include "store/map_output_store.hpp"

namespace faro::detail {

/// Takes one task's output to the store: in pages of the task's share while that has room, and otherwise in files.
class MapOutputWriter final : public PartitionedSink, Spillable {
 public:
  MapOutputWriter(const TaskResources& task, MapOutputStore& store, const OutputName& name)
      : Spillable(task.memory), task_(task), store_(store), name_(name) {}

  void write(std::span<const std::string_view> pieces) override;
  /// As MapOutputStore::commit(). An output without bytes leaves nothing in the store.
  [[nodiscard]] std::vector<std::uint64_t> commit();

 private:
  [[nodiscard]] std::size_t spillable_bytes() const override { return page_bytes_; }
  void spill() override;
  /// Returns what found no room.
  [[nodiscard]] std::string_view copy_to_pages(std::string_view bytes, std::size_t coming_bytes);

  const TaskResources& task_;
  MapOutputStore& store_;
  const OutputName name_;
  std::vector<Buffer> pages_;
  std::size_t page_bytes_ = 0;
  /// At the end of the last page.
  std::size_t free_bytes_ = 0;
  /// Once it is set, there are no pages.
  std::optional<SegmentWriter> files_;
};

}  // namespace faro::detail
