#pragma once

#include <array>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>

#include "base/errors.hpp"
#include "faro/detail/records.hpp"
#include "memory/task_memory.hpp"
#include "storage/byte_source.hpp"
#include "storage/frame.hpp"
#include "storage/key_in_file.hpp"

namespace faro::detail {

/// A frame's bytes are not those that were written. None of its records has been given out.
class DamagedFrame : public CorruptData {
 public:
  using CorruptData::CorruptData;
};

/// Reads and verifies frames. Each record's route is its frame's partition. Damage throws CorruptData.
class FrameReader final : public RecordStream {
 public:
  explicit FrameReader(TaskMemory& memory);

  /// The next `size_bytes` of `source` are whole frames.
  void start(ByteSource& source, std::uint64_t size_bytes);

  RecordBatch next() override;

  /// Whether a frame has been verified, and not all its records have been given.
  [[nodiscard]] bool is_in_frame() const { return undecoded_records_ != 0; }
  /// What is left of the source from the first frame that has not been verified.
  [[nodiscard]] std::uint64_t unverified_bytes() const { return unverified_bytes_; }

  /// The header of the next frame, or null at the end. It is verified only once the frame is read.
  [[nodiscard]] const FrameHeader* peek();
  /// Reads the frame that peek() gave, without decoding it. The bytes last until the next read.
  [[nodiscard]] std::string_view read_stored();

 private:
  friend class FrameFileReader;

  void read_exactly(std::span<char> into);
  void fit_buffer(std::size_t bytes);
  bool load_frame();
  void unpack(std::string_view stored);

  TaskMemory& memory_;
  Buffer buffer_;
  ByteSource* source_ = nullptr;
  std::uint64_t unread_bytes_ = 0;
  std::uint64_t unverified_bytes_ = 0;
  FrameHeader header_;
  bool peeked_ = false;
  std::string_view undecoded_;
  std::size_t undecoded_records_ = 0;
  std::array<RecordView, kBatchRecords> batch_;
};

/// Reads a whole file of frames, which must outlive it.
class FrameFileReader final : public RecordStream {
 public:
  /// What one reader holds besides its frame.
  static constexpr std::size_t kOverheadBytes = sizeof(FrameReader) + FileRange::kReadAheadBytes;

  FrameFileReader(TaskMemory& memory, FileSystem& files, std::string path, std::uint64_t size_bytes);

  RecordBatch next() override;
  [[nodiscard]] const FrameHeader* peek();
  [[nodiscard]] std::string_view read_stored();
  /// If next() would give one large record, its key. Like next(), this ends the life of the last batch.
  [[nodiscard]] std::optional<KeyInFile> peek_large_key();

 private:
  template <class Read>
  auto naming_file(Read read);

  std::string path_;
  Buffer overhead_;
  std::shared_ptr<File> file_;
  std::uint64_t size_bytes_;
  FileRange range_;
  FrameReader frames_;
};

}  // namespace faro::detail
