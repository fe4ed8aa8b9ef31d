#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "faro/format.hpp"
#include "faro/table_options.hpp"
#include "formats/text/bad_records.hpp"
#include "formats/text/value_rules.hpp"

namespace faro::tool {

using detail::BadRecords;
using detail::ValueRules;

/// `--skip-bad`. It changes `bad_records`, which must outlive it.
[[nodiscard]] Option skip_bad_option(BadRecords& bad_records);

/// The options that say how files divide into records and fields. Ask it nothing until all have been applied.
class FormatOptions {
 public:
  /// How a command reads input that no option describes.
  enum class Plain {
    kBytes,  ///< Lines of any bytes, as GNU sort does.
    kLines,  ///< The same, but a file that is plainly not text is refused.
    kTable,  ///< Rows of fields.
  };

  /// They change this object, which must outlive them.
  [[nodiscard]] Options options();
  /// `--null` and `--decimal-comma`, for a command that reads values.
  [[nodiscard]] Option null_option();
  [[nodiscard]] Option decimal_comma_option();

  /// Whether a field that is given by name leaves the format to the files' names.
  [[nodiscard]] bool leaves_format_open() const {
    return !kind_ && header_.value_or(true) && !(header_ && gives_separator());
  }
  /// Takes what no option has said from `named`.
  void complete_from(const Format& named);

  /// Throws Error if the options contradict each other. With a header or comments, lines are a table.
  [[nodiscard]] Format format(Plain plain) const;
  /// For a query, whose inputs may each have another format.
  [[nodiscard]] ReadOptions read_options() const;

  [[nodiscard]] const ValueRules& value_rules() const { return value_rules_; }

  /// What `-t` gave.
  [[nodiscard]] std::optional<char> separator() const { return separator_; }
  [[nodiscard]] bool splits_at_blanks() const { return splits_at_blanks_; }
  /// Whether `-t` or `-W` is given.
  [[nodiscard]] bool gives_separator() const { return separator_ || splits_at_blanks_; }
  /// The KEY of `--fixed`.
  [[nodiscard]] std::size_t fixed_key_bytes() const { return fixed_key_bytes_; }
  /// Whether fields have names, from a header or from JSON.
  [[nodiscard]] bool has_names() const { return kind_ == Format::Kind::kJsonl || has_header(); }

 private:
  [[nodiscard]] bool has_header() const { return header_.value_or(kind_ == Format::Kind::kCsv); }
  void choose(Format::Kind kind);
  void choose_fixed(std::string_view sizes);
  void check_compatible() const;

  std::optional<Format::Kind> kind_;
  std::optional<char> separator_;
  std::optional<char> escape_;
  std::optional<bool> header_;
  std::vector<std::string> comments_;
  std::size_t skip_lines_ = 0;
  bool splits_at_blanks_ = false;
  bool zero_terminated_ = false;
  std::size_t fixed_record_bytes_ = 0;
  std::size_t fixed_key_bytes_ = 0;
  ValueRules value_rules_;
};

}  // namespace faro::tool
