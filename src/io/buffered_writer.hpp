#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <utility>

#include "faro/detail/bytes.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail {

/// Passes bytes on in pieces of one size, which the page cache takes fastest. They are padded like a record's.
class BufferedWriter final : public ByteWriter {
 public:
  using Drain = std::function<void(std::string_view)>;

  BufferedWriter(const TaskResources& task, std::size_t piece_bytes, Drain drain)
      : task_(task), drain_(std::move(drain)), buffer_(task.memory.allocate(piece_bytes)) {
    use_buffer(buffer_.data(), 0, buffer_.size());
  }

  void flush() {
    task_.throw_if_cancelled();
    if (size() != 0) drain_({data(), size()});
    use_buffer(buffer_.data(), 0, buffer_.size());
  }

 private:
  void make_room(std::size_t bytes) override {
    if (room() == 0 || bytes <= kMaxVarintBytes) flush();
  }

  const TaskResources& task_;
  const Drain drain_;
  const Buffer buffer_;
};

}  // namespace faro::detail
