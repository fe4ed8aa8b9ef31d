#pragma once

#include "dataset/engine.hpp"
#include "dataset/formatted_source.hpp"
#include "formats/text/bad_records.hpp"
#include "formats/text/field_finder.hpp"
#include "formats/text/shape.hpp"
#include "table/plan/table_source.hpp"

namespace faro::detail {

/// Some files of text records, once they have been listed and their headers read. Threads may share it.
class TextFiles {
 public:
  /// Collective. `source` is a FormattedSource.
  TextFiles(Engine& engine, NodePtr source, std::string name, ValueRules rules, BadRecords bad_records);

  const NodePtr node;
  /// For people.
  const std::string name;
  const ValueRules rules;
  const BadRecords bad_records;
  /// Those of all the headers, each once, or else `column1` and so on. Empty for JSONL and for plain lines.
  [[nodiscard]] const std::vector<std::string>& column_names() const { return columns().names; }
  /// For one of the ways that the files write their header, the column of each field.
  [[nodiscard]] const std::vector<std::size_t>& columns_of_header(std::size_t header) const {
    return columns().of_headers[header];
  }

  [[nodiscard]] const RecordPlan& plan() const { return dynamic_cast<const FormattedSource&>(*node).record_plan(); }
  [[nodiscard]] const Format& format() const { return plan().format(); }
  [[nodiscard]] bool is_json() const { return format().kind == Format::Kind::kJsonl; }
  /// Rejects a record of the scanner's latest batch, by `bad_records`.
  void reject(const Task& task, const RecordScanner& scanner, std::string_view record, const BadRecord& error) const;

 private:
  struct ColumnList {
    std::vector<std::string> names;
    std::vector<std::vector<std::size_t>> of_headers;
  };

  /// It is made when it is first needed, since a record that is only sorted may have millions of fields.
  [[nodiscard]] const ColumnList& columns() const;

  mutable std::optional<ColumnList> columns_;
};

/// Finds some columns' fields in the records of some files, a batch at a time. For one task.
class FieldBatcher {
 public:
  /// For JSONL the names are those of members. Unless it `parses`, there are no names, and no record is bad.
  FieldBatcher(Task& task, const TextFiles& files, std::vector<std::string> names, std::size_t most_rows,
               bool parses = true);

  struct Found {
    /// The records that were not skipped. They are of one file.
    std::span<const RawRecord> records;
    /// For each column, a field of each record. One that its file lacks is empty.
    std::span<std::string_view* const> fields;
    /// The number of each among all that the scanner has given.
    const std::uint64_t* numbers = nullptr;
  };

  /// Gives `visit` every batch of the scanner, until it returns false. Its arena is reset before each.
  void scan(RecordScanner& scanner, Arena& arena, const std::function<bool(const Found&)>& visit);

 private:
  [[nodiscard]] Found find(const RecordScanner& scanner, std::span<const RawRecord> records, Arena& arena);
  void use_header_of(std::size_t file);

  Task& task_;
  const TextFiles& files_;
  const std::vector<std::string> names_;
  const std::size_t most_rows_;
  const bool parses_;
  std::unique_ptr<FieldFinder> finder_;
  std::optional<std::size_t> header_;
  std::vector<std::string_view*> fields_;
  std::array<RawRecord, kBatchRecords> good_;
  std::array<std::uint64_t, kBatchRecords> numbers_{};
  std::uint64_t next_number_ = 0;
};

/// What a read of the files has found out. It does not depend on how they are split.
struct Survey {
  /// Its members are the columns. Those that were not looked at have no values.
  Shape columns;
  /// How many records were looked at, and their size.
  std::uint64_t records = 0;
  std::uint64_t record_bytes = 0;
  bool is_whole = false;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& columns& records& record_bytes& is_whole;
  }
};

/// Collective. Looks at the first records, and then at all of them unless that could change the type of no column for
/// which `needs_type` holds.
[[nodiscard]] Survey survey_columns(Engine& engine, const TextFiles& files,
                                    const std::function<bool(std::string_view name)>& needs_type);

}  // namespace faro::detail
