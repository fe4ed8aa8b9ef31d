#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"
#include "storage/frame.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {

struct FrameTotals {
  std::uint64_t size_bytes = 0;
  std::uint64_t records = 0;
  std::size_t largest_frame_bytes = 0;
  /// Follows from how many records and bytes each partition has, however they were framed, spilled or compressed.
  std::uint64_t digest = 0;
};

/// A finished file of frames, in partition order.
struct FrameFile : FrameTotals {
  ScratchFile file;
};

/// Takes a map task's frames, in partition order.
class PartitionedSink {
 public:
  virtual ~PartitionedSink() = default;
  /// Pieces need not be whole frames.
  virtual void write(std::span<const std::string_view> pieces) = 0;

  /// Each partition's size so far. The FrameWriter counts a frame here before it writes it.
  std::vector<std::uint64_t> partition_bytes;
};

/// Writes records, in the order of their routes, as frames. It takes all its memory when it is made, so that a spill
/// never has to ask for any, and then writes any number of files in turn.
class FrameWriter final : public RecordSink {
 public:
  FrameWriter(TaskMemory& memory, Scratch& scratch, int most_frame_records);

  /// The file is created with its first frame.
  void begin_file(Codec codec);
  [[nodiscard]] FrameFile end_file();

  /// The same, for a map output. `sink` must last until its end.
  void begin_output(Codec codec, PartitionedSink& sink);
  [[nodiscard]] FrameTotals end_output();

  void write(RecordBatch batch) override;

  /// Makes a frame of records that are in stored form already. They must stay in place until flush().
  void write_frame(std::uint32_t partition, std::size_t records, std::string_view raw);

  /// Copies a frame without reading its records, and as it is stored if it has this file's codec.
  void copy_frame(const FrameHeader& header, std::string_view stored);

  void flush();

  [[nodiscard]] std::size_t most_frame_records() const { return most_frame_records_; }

 private:
  void begin(Codec codec, PartitionedSink* sink);
  void open_frame(std::uint32_t partition);
  void close_frame();
  void write_large_record(const RecordView& record);
  /// Queues a frame whose bytes lie elsewhere. Unless they `stay` until flush(), they are copied or written now.
  void put_frame(const FrameHeader& header, std::string_view stored, bool stays);
  void count(const FrameHeader& header);
  void queue_buffered();
  void write_queued();
  [[nodiscard]] std::size_t room() const { return static_cast<std::size_t>(buffer_.data() + buffer_.size() - cursor_); }

  Scratch& scratch_;
  const std::size_t most_frame_records_;
  Buffer buffer_;

  Codec codec_ = Codec::kNone;
  FrameTotals written_;
  /// Null while a file is written.
  PartitionedSink* sink_ = nullptr;
  std::optional<ScratchFile> name_;
  std::unique_ptr<File> file_;

  std::vector<std::string_view> queued_;
  char* unqueued_ = nullptr;  // The buffer from here to cursor_ is not in queued_ yet.
  char* cursor_ = nullptr;
  char* frame_ = nullptr;  // The header of the frame being filled, if there is one.
  std::uint32_t frame_partition_ = 0;
  std::size_t frame_records_ = 0;
};

}  // namespace faro::detail
