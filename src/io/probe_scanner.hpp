#pragma once

#include <cstddef>
#include <cstdint>

#include "io/split_scanner.hpp"

namespace faro::detail {

/// Gives one record for each `stride` bytes of a range, at seeded positions.
class ProbeScanner final : public RecordScanner {
 public:
  /// It `can_seek` where a record's start can be found from any offset. Otherwise it reads the whole range.
  ProbeScanner(const TaskResources& task, const ScannedFiles& files, const Format& format, ByteRange range,
               std::uint64_t stride, bool can_seek);

  std::span<const RawRecord> next() override;
  [[nodiscard]] std::string describe(std::string_view record) const override { return scanner_.describe(record); }

 private:
  [[nodiscard]] std::uint64_t target() const;

  SplitScanner scanner_;
  const ByteRange range_;
  const std::uint64_t stride_;
  const bool can_seek_;
  /// Whether files lie far apart in the range, as they do in a whole-file split.
  const bool has_gaps_;
  /// How much of the range so far was such gaps, and where the records so far end.
  std::uint64_t gap_bytes_ = 0;
  std::uint64_t seen_end_;
  std::uint64_t probe_ = 0;
  std::span<const RawRecord> unseen_;
  /// The last record that a target fell in, and how many did.
  std::uint64_t taken_position_ = 0;
  int takes_ = 0;
};

}  // namespace faro::detail
