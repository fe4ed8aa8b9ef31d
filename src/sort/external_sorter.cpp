#include "sort/external_sorter.hpp"

#include <utility>

#include "sort/partitioned_pair_buffer.hpp"
#include "sort/spillable_stream.hpp"

namespace faro::detail {

ExternalSorter::ExternalSorter(const TaskResources& task, const Options& options)
    : ExternalSorter(
          task, options,
          std::make_unique<PartitionedPairBuffer>(options.partitioner == nullptr && options.order == Order::kKey),
          {options.order}) {}

ExternalSorter::ExternalSorter(const TaskResources& task, const Options& options,
                               std::unique_ptr<SortableBuffer> buffer, MergeRule rule)
    : task_(task),
      options_(options),
      rule_(rule),
      buffer_(std::move(buffer)),
      spilling_(task, options.spill_codec, *buffer_, rule) {}

void ExternalSorter::write(RecordBatch batch) {
  if (options_.partitioner != nullptr) {
    options_.partitioner->assign(batch);
  } else {
    for (RecordView& record : batch) record.route = 0;
  }
  spilling_.insert_all(batch);
}

FrameTotals ExternalSorter::write_partitioned(Codec codec, PartitionedSink& sink) {
  return spilling_.write_partitioned(codec, sink, options_.order);
}

std::unique_ptr<RecordStream> ExternalSorter::read() {
  ensure(rule_.order == Order::kKey, "what is read back is merged by key");
  SpillSet& spills = spilling_.spills();
  auto in_memory = std::make_unique<SpillableStream>(task_, spills);
  if (spills.can_merge_beside_memory()) {
    in_memory->start(buffer_->take_sorted(spills.empty() && !task_.must_repeat_order ? options_.order : Order::kKey));
  } else {
    spilling_.spill();
    in_memory.reset();
  }
  return spills.open_merged(rule_.aggregator, std::move(in_memory));
}

}  // namespace faro::detail
