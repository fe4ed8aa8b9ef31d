#include "dataset/batching_writer.hpp"

#include <algorithm>
#include <cstring>

#include "cluster/cluster.hpp"
#include "faro/detail/graph.hpp"
#include "scheduler/stage.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kBufferBytes = 32 * kKiB;
/// A record and a key of the longest, each with every byte escaped, would pass 32 bits.
constexpr std::size_t kMostEncodedBytes = 3 * Cluster::kLongestRecordBytes;

}  // namespace

BatchingWriter::BatchingWriter(TaskMemory& memory, RecordSink& sink)
    : memory_(memory), sink_(sink), buffer_(memory.allocate(kBufferBytes)) {
  use_buffer(buffer_.data(), 0, buffer_.size());
}

void BatchingWriter::flush() {
  if (const RecordBatch batch = take_batch(); !batch.empty()) sink_.write(batch);
  // The record that is being written moves to the front.
  std::memmove(buffer_.data(), data(), size());
  use_buffer(buffer_.data(), size(), buffer_.size());
}

void BatchingWriter::make_room(std::size_t bytes) {
  flush();
  if (bytes <= room()) return;
  const std::size_t needed = size() + bytes;
  if (needed > kMostEncodedBytes)
    fail(kBadData, "a record and its key are over {} together", describe_size(kMostEncodedBytes));
  // Growing copies nothing, so a large record gets little more than it asks for.
  memory_.grow_for_record(buffer_, std::max(needed + kKiB, size() + size() / 32));
  use_buffer(buffer_.data(), size(), buffer_.size());
}

void RecordFeed::write(Task& task, int partition, RecordSink& sink) const {
  BatchingWriter out(task.context.memory, sink);
  encode(task, partition, out);
  out.flush();
}

}  // namespace faro::detail
