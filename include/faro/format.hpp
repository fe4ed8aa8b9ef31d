#pragma once

namespace faro {

/// How the bytes of a file divide into records, and a record into fields.
struct Format {
  enum class Kind {
    kLines,  ///< Every byte counts: a CR or a BOM is part of its line, and a blank line is a record.
  };

  Kind kind = Kind::kLines;
  char separator = '\t';
  char terminator = '\n';

  [[nodiscard]] static Format lines() { return {}; }

  friend bool operator==(const Format&, const Format&) = default;
};

}  // namespace faro
