#pragma once

#include "faro/record.hpp"
#include "formats/text/record_scanner.hpp"

namespace faro::detail {

/// A well-formed record has text where a value of another type is needed. The message says which option would read it.
class BadValue : public BadRecord {
 public:
  BadValue(const std::string& message, bool is_in_column) : BadRecord(message), is_in_column_(is_in_column) {}

  /// As opposed to a JSON member. The line may then be a header that is read as data.
  [[nodiscard]] bool is_in_column() const { return is_in_column_; }

 private:
  bool is_in_column_;
};

/// What a job does with a record that it cannot read. Threads may share it.
struct BadRecords {
  bool are_skipped = false;

  /// Inside a task: calls `read()`. If that throws BadRecord, so does this, with advice added; or else the record is
  /// counted as skipped, and the result is false.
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

  void reject(const Record& record, const BadRecord& error) const;
  /// The same, but what it throws is an Error that starts with the record's place.
  void reject_naming_place(const Record& record, const BadRecord& error) const;
};

}  // namespace faro::detail
