#pragma once

#include <cstddef>
#include <cstdint>

#include "io/split_scanner.hpp"

namespace faro::detail {

/// Gives about `count` records of a range, at seeded positions that are spread evenly over it.
class ProbeScanner final : public RecordScanner {
 public:
  /// It `can_seek` where a record's start can be found from any offset. Otherwise it reads the whole range.
  ProbeScanner(const TaskResources& task, const ScannedFiles& files, const Format& format, ByteRange range,
               std::size_t count, bool can_seek);

  std::span<const RawRecord> next() override;
  [[nodiscard]] std::string describe(std::string_view record) const override { return scanner_.describe(record); }

 private:
  [[nodiscard]] std::uint64_t target() const;

  SplitScanner scanner_;
  const ByteRange range_;
  const std::uint64_t stride_;
  const bool can_seek_;
  std::uint64_t probe_ = 0;
  std::span<const RawRecord> unseen_;
  /// The last record that a target fell in, and how many did.
  std::uint64_t taken_position_ = 0;
  int takes_ = 0;
};

}  // namespace faro::detail
