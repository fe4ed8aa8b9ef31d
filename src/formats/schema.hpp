#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string_view>
#include <vector>

#include "faro/format.hpp"

namespace faro::detail {

/// What it takes to find a record's fields.
class Schema : public std::enable_shared_from_this<Schema> {
 public:
  explicit Schema(Format format) : format_(format) {}

  [[nodiscard]] const Format& format() const { return format_; }
  [[nodiscard]] std::optional<std::string_view> field(std::string_view record, std::size_t index) const;

  friend bool operator==(const Schema& left, const Schema& right) { return left.format_ == right.format_; }

 private:
  Format format_;
};

/// Numbers the schemas of a context from 1, alike on every rank, so that a shuffled record need carry only two bytes.
/// It changes only while planning, when no task runs.
class Schemas {
 public:
  [[nodiscard]] std::uint16_t add(const Schema& schema);
  /// Null for 0, and for a number that another context gave.
  [[nodiscard]] const Schema* find(std::uint16_t id) const;

 private:
  std::vector<std::shared_ptr<const Schema>> schemas_;
};

}  // namespace faro::detail
