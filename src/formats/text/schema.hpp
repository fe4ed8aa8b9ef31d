#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "faro/format.hpp"

namespace faro::detail {

struct SpooledBytes;

/// What the top of a source's first file says.
struct Head {
  /// Without its line ending.
  std::optional<std::string> header;
  /// As Columns::count().
  std::size_t columns = 0;
  bool has_crlf = false;
  bool has_records = false;
  /// As Columns::first_lines().
  std::vector<std::string> first_lines = {};
  /// Whether the comment above the header looks like the real one.
  bool has_names_in_comment = false;

  friend bool operator==(const Head&, const Head&) = default;
};

/// What it takes to find a record's fields.
class Schema : public std::enable_shared_from_this<Schema> {
 public:
  /// Throws BadRecord if the header is malformed.
  explicit Schema(Format format, Head head = {});

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] const Head& head() const { return head_; }
  [[nodiscard]] const std::vector<std::string>& names() const { return names_; }

  /// Throws Error unless just one column answers to `name`.
  [[nodiscard]] std::size_t column_named(std::string_view name) const;

  /// For a message: the options that might help if the header looks wrong, each after "; ".
  [[nodiscard]] std::string header_hint() const;

  friend bool operator==(const Schema& left, const Schema& right) {
    return left.format_ == right.format_ && left.head_ == right.head_;
  }

 private:
  Format format_;
  Head head_;
  std::vector<std::string> names_;
};

/// Numbers the schemas of a context from 1, alike on every rank, so that a shuffled record need carry only two bytes.
/// It changes only while planning, when no task runs.
class Schemas {
 public:
  /// `comments` are those that lead the source, if any do. They stay in scratch for as long as the context.
  [[nodiscard]] std::uint16_t add(Schema schema, std::shared_ptr<const SpooledBytes> comments = nullptr);
  /// Null for 0, and for a number that another context gave.
  [[nodiscard]] const Schema* find(std::uint16_t id) const;
  /// May be null.
  [[nodiscard]] const SpooledBytes* comments(std::uint16_t id) const {
    return find(id) != nullptr ? entries_[id - 1U].comments.get() : nullptr;
  }

 private:
  struct Entry {
    std::shared_ptr<const Schema> schema;
    std::shared_ptr<const SpooledBytes> comments;
  };

  std::vector<Entry> entries_;
};

}  // namespace faro::detail
