// Keeps plain bytes as a map output, so that any rank can read any range of them: a decoded input, or a
// part of an output that is early.
#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <string_view>

#include "scheduler/runtime.hpp"
#include "shuffle/shuffle_writer.hpp"

namespace faro::detail {

class ByteSpoolWriter {
 public:
  /// Each partition has this many bytes, so an offset gives its partition.
  static constexpr std::uint64_t kPartitionBytes = std::uint64_t{1} << 20;

  /// The task's partition is the map.
  ByteSpoolWriter(TaskContext& task, const ShuffleFiles& spool, Codec codec)
      : task_(task),
        spool_(spool),
        records_(task, spool.runtime().shuffles().store(), {spool.id(), task.id.partition}, codec) {}

  /// `bytes` must be padded like a record's.
  void write(std::string_view bytes);
  /// The result is the number of bytes, which size_in() reads.
  [[nodiscard]] TaskOutput commit();
  [[nodiscard]] static std::uint64_t size_in(const TaskOutput& output);

 private:
  TaskContext& task_;
  const ShuffleFiles& spool_;
  SpoolWriter records_;
  std::uint64_t size_bytes_ = 0;
};

class ByteSpoolReader {
 public:
  /// Fetches ahead no further than `likely_end`.
  ByteSpoolReader(const TaskResources& task, const ShuffleFiles& spool, int map, std::uint64_t likely_end)
      : task_(task), spool_(spool), map_(map), likely_end_(likely_end) {}

  /// Some of the bytes from `offset`, which must be inside the spool. They last until the next call.
  [[nodiscard]] std::string_view bytes_at(std::uint64_t offset);

 private:
  void open_at(std::uint64_t offset);

  const TaskResources& task_;
  const ShuffleFiles& spool_;
  const int map_;
  const std::uint64_t likely_end_;
  std::unique_ptr<RecordStream> stream_;
  RecordBatch batch_;
  std::uint64_t batch_offset_ = 0;
  std::uint64_t stream_end_ = 0;
};

/// Bytes that are the first map output of a shuffle of their own.
struct SpooledBytes {
  explicit SpooledBytes(Runtime& runtime) : spool(runtime) {}

  ShuffleFiles spool;
  std::uint64_t size_bytes = 0;
};

/// Gives `take` all `size_bytes` of a map output, a piece at a time.
void read_byte_spool(const TaskResources& task, const ShuffleFiles& spool, int map, std::uint64_t size_bytes,
                     const std::function<void(std::string_view)>& take);

}  // namespace faro::detail
