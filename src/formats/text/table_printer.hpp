#pragma once

#include "columns/column.hpp"
#include "faro/format.hpp"

namespace faro::detail {

/// Writes rows as lines of CSV, of a table or of JSONL. A null is an empty field, and in CSV empty text is `""`. For
/// one task.
class TablePrinter {
 public:
  TablePrinter(TaskMemory& memory, Format format, std::vector<std::string> names);

  /// Without its terminator. Empty if the format has none. Throws Error as print() does.
  [[nodiscard]] static std::string header(const Format& format, const std::vector<std::string>& names);

  /// Throws Error for a value that a table without quotes cannot hold.
  void print(const Batch& batch, ByteWriter& out);

 private:
  void print_line(const Batch& batch, std::size_t row, ByteWriter& out);
  /// Readers skip a line that has no values, so one field of such a row is a null that can be seen.
  void print_null_row(const Batch& batch, ByteWriter& out) const;
  void print_object(const Batch& batch, std::size_t row, ByteWriter& out) const;

  Arena arena_;
  const Format format_;
  const std::vector<std::string> names_;
  /// What comes before each member of an object.
  std::vector<std::string> leads_;
};

}  // namespace faro::detail
