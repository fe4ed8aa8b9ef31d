#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "faro/format.hpp"
#include "formats/text/column_order.hpp"
#include "formats/text/record_cutter.hpp"
#include "io/input_reader.hpp"

namespace faro::detail {

/// The part of a file that has records.
struct FileBody {
  std::uint64_t offset = 0;
  /// If it does, a last line that has no ending is given the CR.
  bool has_crlf = false;
  /// Which of the FileHeaders it has, if it has one.
  std::uint32_t header = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& offset& has_crlf& header;
  }
};

/// One of the ways in which a source's files write their header.
struct FileHeader {
  std::string text;
  /// From match_columns(). Empty if the columns are in the first file's order.
  std::vector<std::uint32_t> order;
};

struct ScannedFiles {
  const InputPlan& plan;
  /// One for each file, or none if every file is all body.
  std::span<const FileBody> bodies;
  /// Read only if the format has a header.
  std::span<const FileHeader> headers = {};
};

/// Gives the records that start in a range of an input plan's positions. For CSV, the first line that starts in the
/// range must not be inside quotes.
class SplitScanner final : public RecordScanner {
 public:
  /// `metrics` counts what is read, unless it is null.
  SplitScanner(const TaskResources& task, const ScannedFiles& files, Format format, ByteRange range,
               Metrics* metrics = nullptr);

  std::span<const RawRecord> next() override;
  [[nodiscard]] std::string describe(std::string_view record) const override;

  /// Says that the records that end before `position` are not wanted. Where that saves reading, they are left out.
  void skip_towards(std::uint64_t position);
  /// Starts again on another range, of which only the first few records may be wanted.
  void move_to(ByteRange range);
  /// As InputReader::size_bytes(), for the file of the latest batch.
  [[nodiscard]] std::uint64_t file_bytes() const { return reader_.size_bytes(); }

 private:
  bool open_next_file();
  void seek_to_record(std::uint64_t offset);
  Cut cut_text();
  void move_columns(std::span<RawRecord> records, std::span<const std::uint32_t> order);
  void read_more();
  void grow_buffer();
  [[nodiscard]] std::string describe_offset(std::uint64_t offset) const;
  [[noreturn]] void refuse_record();
  [[nodiscard]] std::uint64_t measure_csv_record(const std::string& place, std::string_view hint) const;

  const TaskResources& task_;
  const InputPlan& plan_;
  const std::span<const FileBody> bodies_;
  const std::span<const FileHeader> headers_;
  const Format format_;
  /// What is left of the range, after the open file.
  ByteRange unopened_;
  Metrics* const metrics_;
  Buffer buffer_;
  std::size_t read_bytes_;

  std::size_t file_ = 0;
  FileBody body_;
  /// describe() reads with it too.
  mutable InputReader reader_;
  /// Records that start from here on in the open file are not this scanner's.
  std::uint64_t end_offset_ = 0;
  /// What has been read and is not yet a record, and its offset in the file.
  std::string_view text_;
  std::uint64_t text_offset_ = 0;
  std::array<RawRecord, kBatchRecords> batch_;
  std::size_t batch_size_ = 0;

  /// For a file whose columns are in another order: the batch's records, written again.
  std::optional<ColumnMover> mover_;
  Buffer moved_;
};

/// Throws Error for a record of `size` bytes, naming the `--memory` that would hold it.
[[noreturn]] void refuse_long_record(const InputPlan& plan, std::string_view place, std::uint64_t size,
                                     std::string_view hint = {});

}  // namespace faro::detail
