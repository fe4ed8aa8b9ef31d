#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <span>
#include <vector>

#include "sort/merger.hpp"
#include "sort/record_buffer.hpp"
#include "sort/task_resources.hpp"
#include "storage/frame_writer.hpp"

namespace faro::detail {

/// How spills become one: with Order::kArrival by copying frames, with Order::kKey by merge sort, and with an
/// aggregator too by combining equal keys.
struct MergeRule {
  Order order = Order::kArrival;
  const Aggregator* aggregator = nullptr;
};

/// One consumer's spill files, oldest first. A merge opens no more of them than the fan-in and memory allow, and
/// takes as many passes as that needs. Equal keys keep the order of their spills.
class SpillSet {
 public:
  using Write = std::function<void(FrameWriter&)>;

  SpillSet(const TaskResources& task, Codec codec);

  [[nodiscard]] bool empty() const { return spills_.empty(); }

  /// Writes a spill, without asking for memory. It is counted as freeing `memory_bytes`.
  void add(std::size_t memory_bytes, const Write& write) { spills_.push_back(write_spill(memory_bytes, write)); }
  /// The same, for a spill that the caller keeps.
  [[nodiscard]] FrameFile write_spill(std::size_t memory_bytes, const Write& write);
  [[nodiscard]] FrameTotals write_output(Codec codec, PartitionedSink& sink, const Write& write);

  /// Whether one pass can merge the spills beside a stream in memory that may itself have to spill.
  [[nodiscard]] bool can_merge_beside_memory() const;

  /// The spills in key order, and after their equal keys those of `newest`, which may be null.
  [[nodiscard]] std::unique_ptr<RecordStream> open_merged(const Aggregator* aggregator,
                                                          std::unique_ptr<RecordStream> newest);

  /// Merges the spills into a map output, and removes them.
  [[nodiscard]] FrameTotals merge_to_output(MergeRule rule, Codec codec, PartitionedSink& sink);

 private:
  using Spills = std::span<const FrameFile>;

  /// How many of the first `spills` can be open at once. Two always can.
  [[nodiscard]] std::size_t fan_in(Spills spills) const;
  void merge_until_one_pass(MergeRule rule);
  void merge(Spills spills, MergeRule rule, FrameWriter& out) const;
  void concatenate(Spills spills, FrameWriter& out) const;
  [[nodiscard]] std::unique_ptr<RecordStream> open(Spills spills, const Aggregator* aggregator,
                                                   std::unique_ptr<RecordStream> newest) const;

  const TaskResources& task_;
  const Codec codec_;
  FrameWriter writer_;
  std::vector<FrameFile> spills_;
};

}  // namespace faro::detail
