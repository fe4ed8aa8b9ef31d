#include "sort/spill_set.hpp"

#include <algorithm>
#include <utility>

#include "sort/key_run_streams.hpp"
#include "storage/frame_reader.hpp"

namespace faro::detail {
namespace {

std::unique_ptr<FrameFileReader> open_spill(const TaskResources& task, const FrameFile& spill) {
  return std::make_unique<FrameFileReader>(task.memory, task.scratch.files(), spill.file.path(), spill.size_bytes);
}

}  // namespace

SpillSet::SpillSet(const TaskResources& task, Codec codec)
    : task_(task), codec_(codec), writer_(task.memory, task.scratch, task.limits.frame_records) {}

FrameFile SpillSet::write_spill(std::size_t memory_bytes, const Write& write) {
  writer_.begin_file(codec_);
  write(writer_);
  FrameFile spill = writer_.end_file();
  ++task_.metrics.spills;
  task_.metrics.memory_bytes_spilled += memory_bytes;
  task_.metrics.disk_bytes_spilled += spill.size_bytes;
  return spill;
}

FrameTotals SpillSet::write_output(Codec codec, PartitionedSink& sink, const Write& write) {
  writer_.begin_output(codec, sink);
  write(writer_);
  return writer_.end_output();
}

bool SpillSet::can_merge_beside_memory() const {
  return spills_.size() < static_cast<std::size_t>(task_.limits.merge_fan_in) && fan_in(spills_) == spills_.size() &&
         std::ranges::all_of(spills_, [](const FrameFile& spill) { return spill.largest_frame_bytes <= kFrameBytes; });
}

std::unique_ptr<RecordStream> SpillSet::open_merged(const Aggregator* aggregator,
                                                    std::unique_ptr<RecordStream> newest) {
  if (!newest) merge_until_one_pass({Order::kKey, aggregator});
  return open(spills_, aggregator, std::move(newest));
}

FrameTotals SpillSet::merge_to_output(MergeRule rule, Codec codec, PartitionedSink& sink) {
  merge_until_one_pass(rule);
  const FrameTotals totals = write_output(codec, sink, [&](FrameWriter& out) { merge(spills_, rule, out); });
  spills_.clear();
  return totals;
}

std::size_t SpillSet::fan_in(Spills spills) const {
  const std::size_t affordable = task_.memory.share_bytes() / 3 / (kFrameBytes + FrameFileReader::kOverheadBytes);
  return std::min(
      {spills.size(), static_cast<std::size_t>(task_.limits.merge_fan_in), std::max<std::size_t>(affordable, 2)});
}

void SpillSet::merge_until_one_pass(MergeRule rule) {
  // Neighbours are merged, to keep the order, and each pass sweeps from the oldest, to keep the sizes even.
  for (std::size_t first = 0; fan_in(spills_) < spills_.size(); ++first) {
    if (first + 2 > spills_.size()) first = 0;
    const Spills rest = Spills(spills_).subspan(first);
    const std::size_t enough = spills_.size() - fan_in(spills_) + 1;
    const Spills group = rest.first(std::min(fan_in(rest), std::max<std::size_t>(enough, 2)));
    writer_.begin_file(codec_);
    merge(group, rule, writer_);
    FrameFile merged = writer_.end_file();
    task_.metrics.disk_bytes_spilled += merged.size_bytes;

    const auto begin = spills_.begin() + static_cast<std::ptrdiff_t>(first);
    *begin = std::move(merged);
    spills_.erase(begin + 1, begin + static_cast<std::ptrdiff_t>(group.size()));
  }
}

void SpillSet::merge(Spills spills, MergeRule rule, FrameWriter& out) const {
  if (rule.order == Order::kArrival) return concatenate(spills, out);
  const std::unique_ptr<RecordStream> merged = open(spills, rule.aggregator, nullptr);
  for (RecordBatch batch = merged->next(); !batch.empty(); batch = merged->next()) {
    task_.throw_if_cancelled();
    out.write(batch);
  }
}

void SpillSet::concatenate(Spills spills, FrameWriter& out) const {
  std::vector<std::unique_ptr<FrameFileReader>> readers;
  for (const FrameFile& spill : spills) readers.push_back(open_spill(task_, spill));
  constexpr std::uint32_t kNone = ~std::uint32_t{0};
  for (std::uint32_t partition = 0, next = kNone; partition != kNone; partition = std::exchange(next, kNone)) {
    for (const std::unique_ptr<FrameFileReader>& reader : readers) {
      const FrameHeader* header = reader->peek();
      // A damaged partition number is at most this one, or is reached later: either way its frame gets verified.
      for (; header != nullptr && (header->partition <= partition || header->partition == kNone);
           header = reader->peek()) {
        task_.throw_if_cancelled();
        out.copy_frame(*header, reader->read_stored());
      }
      if (header != nullptr) next = std::min(next, header->partition);
    }
  }
}

std::unique_ptr<RecordStream> SpillSet::open(Spills spills, const Aggregator* aggregator,
                                             std::unique_ptr<RecordStream> newest) const {
  RecordStreams streams;
  for (const FrameFile& spill : spills) streams.push_back(open_spill(task_, spill));
  if (newest) streams.push_back(std::move(newest));
  if (streams.size() == 1) return std::move(streams.front());
  auto merged = std::make_unique<Merger>(std::move(streams));
  if (aggregator == nullptr) return merged;
  return std::make_unique<CombiningStream>(task_.memory, std::move(merged), *aggregator);
}

}  // namespace faro::detail
