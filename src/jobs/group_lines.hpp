#pragma once

#include "jobs/jobs.hpp"
#include "jobs/line_writer.hpp"
#include "table/actions.hpp"

namespace faro::detail {

/// Writes the result of `group`: the key's fields and then each column, or in JSONL an object. Threads may share it.
class GroupLines {
 public:
  /// `names` are those of the key's fields, and then of the columns. `key` and `columns` must outlive it.
  GroupLines(LineStyle style, const RecordKey& key, const std::vector<GroupColumn>& columns,
             const std::vector<std::string>& names);

  [[nodiscard]] const LineStyle& style() const { return style_; }
  [[nodiscard]] const std::string& header() const { return header_; }

  /// A row has a key's bytes, and a result for each column. That of a collect is a list, or else the number of its
  /// values. These then follow as rows of their own, in one more column.
  void print(Task& task, const BatchSource& source, LineWriter& line) const;

 private:
  class Printer;

  const LineStyle style_;
  const RecordKey& key_;
  const std::vector<GroupColumn>& columns_;
  /// What comes before each value: a separator, and in JSON a name.
  std::vector<std::string> leads_;
  std::string header_;
};

}  // namespace faro::detail
