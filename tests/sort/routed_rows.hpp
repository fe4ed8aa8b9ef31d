#pragma once

#include "sort/partitioner.hpp"
#include "sort/spill_set.hpp"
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

inline Rows rows_in(LoneTask& task, const detail::PartitionedFile& file) {
  detail::FrameFileReader reader(task.memory, detail::posix_file_system(), file.frames.file.path(),
                                 file.frames.size_bytes);
  return read_rows(reader);
}

}  // namespace faro::test
