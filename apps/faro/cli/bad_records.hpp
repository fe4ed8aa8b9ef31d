#pragma once

#include <string>
#include <string_view>

#include "cli/command.hpp"
#include "faro/record.hpp"

namespace faro::tool {

/// A well-formed record has text where a number is needed. The message says which option would read it.
class NotANumber : public BadRecord {
 public:
  NotANumber(const std::string& message, const Field& field)
      : BadRecord(message), is_in_column_(field.index().has_value()) {}

  /// As opposed to a JSON member. The line may then be a header that is read as data.
  [[nodiscard]] bool is_in_column() const { return is_in_column_; }

 private:
  bool is_in_column_;
};

/// `--skip-bad`. A job's functions may each keep a copy. DataCommand reports the count, over all ranks, at the end.
class BadRecords {
 public:
  /// They change this object, which must outlive them.
  [[nodiscard]] Options options();

  [[nodiscard]] bool are_skipped() const { return are_skipped_; }

  /// Inside a job's function: calls `read()`. If that throws BadRecord, the job fails, naming the record's place; or
  /// with --skip-bad the record is counted, and the result is false.
  template <class Read>
  bool accepts(const Record& record, const Read& read) const {
    try {
      read();
      return true;
    } catch (const BadRecord& error) {
      reject(record, error);
      return false;
    }
  }

 private:
  void reject(const Record& record, const BadRecord& error) const;

  bool are_skipped_ = false;
};

/// For a message: the start of a value or record, which may be of any length, in quotes.
[[nodiscard]] std::string excerpt(std::string_view text);

}  // namespace faro::tool
