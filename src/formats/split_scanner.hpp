#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>

#include "faro/format.hpp"
#include "formats/input_reader.hpp"
#include "formats/record_scanner.hpp"

namespace faro::detail {

/// Gives the records that start in a range of an input plan's positions.
class SplitScanner final : public RecordScanner {
 public:
  /// `metrics` counts what is read, unless it is null.
  SplitScanner(const TaskResources& task, const InputPlan& plan, const Format& format, ByteRange range,
               Metrics* metrics);

  std::span<const RawRecord> next() override;
  [[nodiscard]] std::string describe(std::string_view record) const override;

  /// Says that the records before `position` are not wanted. Where that saves reading, they are left out.
  void skip_towards(std::uint64_t position);

 private:
  bool open_next_file();
  void seek_to_record(std::uint64_t offset);
  std::size_t cut_records();
  void read_more();
  void grow_buffer();
  [[nodiscard]] std::string describe_offset(std::uint64_t offset) const;
  [[noreturn]] void refuse_long_record();

  const TaskResources& task_;
  const InputPlan& plan_;
  const Format& format_;
  /// What is left of the range, after the open file.
  ByteRange unopened_;
  Metrics* const metrics_;
  Buffer buffer_;
  std::size_t read_bytes_;

  std::size_t file_ = 0;
  std::optional<InputReader> reader_;
  /// Records that start from here on in the open file are not this scanner's.
  std::uint64_t end_offset_ = 0;
  /// What has been read and is not yet a record, and its offset in the file.
  std::string_view text_;
  std::uint64_t text_offset_ = 0;
  std::array<RawRecord, kBatchRecords> batch_;
};

/// Gives about `count` records of a range, at seeded positions that are spread evenly over it.
class ProbeScanner final : public RecordScanner {
 public:
  ProbeScanner(const TaskResources& task, const InputPlan& plan, const Format& format, ByteRange range,
               std::size_t count);

  std::span<const RawRecord> next() override;
  [[nodiscard]] std::string describe(std::string_view record) const override { return scanner_.describe(record); }

 private:
  [[nodiscard]] std::uint64_t target() const;

  SplitScanner scanner_;
  const ByteRange range_;
  const std::uint64_t stride_;
  std::uint64_t probe_ = 0;
  std::span<const RawRecord> unseen_;
};

}  // namespace faro::detail
