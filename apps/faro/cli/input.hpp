#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/bad_records.hpp"
#include "cli/format_options.hpp"
#include "faro/context.hpp"

namespace faro::tool {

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

  /// For a command that reads no field. A title would otherwise pass for a header.
  [[nodiscard]] Dataset<Record> well_formed() const;
  /// Whether a record can be malformed though no field of it is read.
  [[nodiscard]] bool has_syntax() const { return kind_ == Format::Kind::kCsv || kind_ == Format::Kind::kJsonl; }

 private:
  [[nodiscard]] bool is_column(std::string_view text);
  void add_range(std::string_view range, std::vector<Field>& fields);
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

/// For a message.
[[nodiscard]] std::string name_of_inputs(const std::vector<std::string>& paths);

}  // namespace faro::tool
