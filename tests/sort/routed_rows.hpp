#pragma once

#include "aggregate/external_append_only_map.hpp"
#include "sort/partitioner.hpp"
#include "storage/frame_reader.hpp"
#include "support/lone_task.hpp"
#include "support/rows.hpp"

namespace faro::test {

constexpr std::size_t kTinyPoolBytes = 800 * detail::kKiB;

class ByKeySize final : public detail::Partitioner {
 public:
  static constexpr std::uint32_t kPartitions = 5;

  void assign(detail::RecordBatch batch) override {
    for (detail::RecordView& record : batch) record.route = record.key_size % kPartitions;
  }
};

inline Rows routed(Rows rows, std::uint32_t partitions) {
  for (Row& row : rows) row.route = static_cast<std::uint32_t>(row.key.size()) % partitions;
  return rows;
}

/// What the sorter passes on as a map output.
inline Rows output_of(detail::ExternalSorter& sorter) {
  struct Bytes final : detail::PartitionedSink {
    void write(std::span<const std::string_view> pieces) override {
      for (const std::string_view piece : pieces) all += piece;
    }
    std::string all;
  } bytes;
  const detail::FrameTotals totals = sorter.write_partitioned(detail::Codec::kNone, bytes);
  LoneTask task;
  detail::FrameFileReader reader(task.memory, detail::posix_file_system(), task.directory.write("frames", bytes.all),
                                 totals.size_bytes);
  return read_rows(reader);
}

}  // namespace faro::test
