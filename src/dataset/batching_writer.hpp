#pragma once

#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// Encodes records into a buffer small enough to stay in cache, and passes them to a sink a batch at a time.
class BatchingWriter final : public RecordWriter {
 public:
  BatchingWriter(TaskMemory& memory, RecordSink& sink);

  void flush() override;

 private:
  void make_room(std::size_t bytes) override;

  TaskMemory& memory_;
  RecordSink& sink_;
  Buffer buffer_;
};

}  // namespace faro::detail
