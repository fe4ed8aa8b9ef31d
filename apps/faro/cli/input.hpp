#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/format_options.hpp"
#include "faro/context.hpp"
#include "formats/text/bad_records.hpp"
#include "jobs/jobs.hpp"

namespace faro::tool {

using detail::RecordKey;

/// The records that a command reads, and the fields that its options name in them. Making one is collective, and so is
/// every call that is not const. For the thread that runs the command.
class Input {
 public:
  /// `name` is for messages. `fields` is every field or list of fields that the command will ask for: if one is a name,
  /// the files' names give the format that the options leave open.
  Input(const Context& context, const Paths& paths, std::string name, FormatOptions options, FormatOptions::Plain plain,
        const std::vector<std::string>& fields, BadRecords bad_records);

  [[nodiscard]] const std::string& name() const { return name_; }
  [[nodiscard]] const Dataset<Record>& records() const { return records_; }
  [[nodiscard]] const FormatOptions& options() const { return options_; }
  [[nodiscard]] const ValueRules& value_rules() const { return options_.value_rules(); }
  [[nodiscard]] BadRecords bad_records() const { return bad_records_; }
  [[nodiscard]] Format::Kind kind() const { return kind_; }

  /// The first call reads the tops of the files, and all of a pipe.
  [[nodiscard]] const Columns& columns();
  /// With the separator that the header showed.
  [[nodiscard]] const Format& format() { return columns().format(); }

  /// Reads a number from 1, a column's name or a JSON path, which is null in a record that lacks it. Throws Error for a
  /// name that no column has, and for a path that no record has.
  [[nodiscard]] Field field(std::string_view text);
  /// Reads `F[,F]...`, where `2-7` is a range of numbers, and `2-` one that ends with the last column. Text that is a
  /// column's name is that column, whatever else it could mean.
  [[nodiscard]] std::vector<Field> fields(std::string_view list);

  /// The key of the fields in such a list. The one field of a `--fixed` record is its KEY.
  [[nodiscard]] RecordKey key(std::string_view list, const detail::Warn& warn);

  [[nodiscard]] detail::JobSource source() const { return {records_, name_, value_rules(), bad_records_}; }
  /// Whether a record can be malformed though no field of it is read.
  [[nodiscard]] bool has_syntax() const { return kind_ == Format::Kind::kCsv || kind_ == Format::Kind::kJsonl; }

 private:
  [[nodiscard]] bool is_column(std::string_view text);
  void add_range(std::string_view range, std::vector<Field>& fields);
  /// Whether `holds` for some record that is not skipped.
  [[nodiscard]] bool has_record(const std::function<bool(const Record&)>& holds) const;
  void require_no_wider(std::string_view range, std::size_t fields);
  void require_in_some_record(const Field& field);

  std::string name_;
  FormatOptions options_;
  Format::Kind kind_;
  Dataset<Record> records_;
  BadRecords bad_records_;
  std::optional<Columns> columns_;
  std::vector<std::string> found_paths_;
};

/// `--match-missing`. Where fields have names or quotes, an empty one is a missing value, which equals no other.
class MissingKeys {
 public:
  /// It changes this object, which must outlive it.
  [[nodiscard]] Option option() {
    return {0, "match-missing", "", "empty and null keys equal each other, also in CSV, JSONL and under a header",
            [this](std::string_view) { match_ = true; }};
  }

  [[nodiscard]] bool match() const { return match_; }
  [[nodiscard]] bool are_unequal(const Input& input) const {
    return !match_ && (input.has_syntax() || input.options().has_names() || !input.value_rules().nulls.empty());
  }

 private:
  bool match_ = false;
};

/// For an option that takes `F[,F]...`, and may be repeated.
inline void add_fields(std::optional<std::string>& list, std::string_view more) {
  list = (list ? *list + ',' : "") + std::string(more);
}

/// For a message.
[[nodiscard]] std::string name_of_inputs(const std::vector<std::string>& paths);

}  // namespace faro::tool
