#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "io/csv_splits.hpp"
#include "io/file_heads.hpp"
#include "io/input_plan.hpp"

namespace faro::detail {

/// All that a task must know to read the records of one split, in any format.
class RecordPlan {
 public:
  /// These three are as InputPlan's.
  RecordPlan(Runtime& runtime, const Format& format)
      : format_(format), input_(runtime, format), heads_(runtime.pool()) {}
  void survey(const InputPaths& inputs, ColumnRule rule = ColumnRule::kSame);
  void measure() { input_.measure(); }

  [[nodiscard]] const InputPlan& input() const { return input_; }
  /// With the separator that the header shows.
  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] const FileHeads& heads() const { return heads_; }
  /// Returns the number that the records carry.
  [[nodiscard]] std::uint16_t add_schema(Schemas& schemas) const;

  /// Counts what it reads in the task's metrics.
  [[nodiscard]] std::unique_ptr<RecordScanner> scan(const TaskResources& task, int split) const;
  /// Gives all the records, whatever the splits are, and counts nothing.
  [[nodiscard]] std::unique_ptr<RecordScanner> scan_all(const TaskResources& task) const;
  /// Gives about `count` records, spread over the split.
  [[nodiscard]] std::unique_ptr<RecordScanner> probe(const TaskResources& task, int split, std::size_t count) const;

 private:
  void check_fixed_sizes() const;
  [[nodiscard]] ByteRange range(int split) const;
  [[nodiscard]] ScannedFiles scanned() const { return {input_, heads_.bodies, heads_.headers}; }

  Format format_;
  InputPlan input_;
  FileHeads heads_;
  /// Empty for other formats.
  std::vector<CsvSplit> csv_splits_;
};

}  // namespace faro::detail
