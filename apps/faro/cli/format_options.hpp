#pragma once

#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "cli/command.hpp"
#include "faro/field.hpp"
#include "faro/format.hpp"

namespace faro::tool {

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

  /// Throws Error if the options contradict each other. With a header or comments, lines are a table.
  [[nodiscard]] Format format(Plain plain) const;

  /// What `-t` gave.
  [[nodiscard]] std::optional<char> separator() const { return separator_; }
  /// The KEY of `--fixed`.
  [[nodiscard]] std::size_t fixed_key_bytes() const { return fixed_key_bytes_; }
  /// Whether fields have names, from a header or from JSON.
  [[nodiscard]] bool has_names() const { return kind_ == Format::Kind::kJsonl || has_header(); }

  /// Reads a number from 1, a column's name or a JSON path. Throws Error.
  [[nodiscard]] Field field(std::string_view text) const;
  /// Reads `F[,F]...`.
  [[nodiscard]] std::vector<Field> fields(std::string_view text) const;

 private:
  [[nodiscard]] bool has_header() const { return header_.value_or(kind_ == Format::Kind::kCsv); }
  void choose(Format::Kind kind);
  void choose_fixed(std::string_view sizes);
  void check_compatible() const;

  std::optional<Format::Kind> kind_;
  std::optional<char> separator_;
  std::optional<bool> header_;
  std::string comment_;
  std::size_t skip_lines_ = 0;
  bool zero_terminated_ = false;
  std::size_t fixed_record_bytes_ = 0;
  std::size_t fixed_key_bytes_ = 0;
};

}  // namespace faro::tool
