#pragma once

#include "faro/table_options.hpp"
#include "table/corpus/documents.hpp"

namespace faro::detail {

/// What `DedupOptions::keep` says.
struct KeepRule {
  enum class Kind { kFirst, kLongest, kMax, kMin };

  Kind kind = Kind::kFirst;
  /// For kMax and kMin.
  std::string field;

  /// Throws Error.
  explicit KeepRule(const std::string& text);
};

/// The groups of near duplicates among some documents. Its plans are stored, so all their uses share one search.
struct NearDuplicates {
  /// `value` is that of the rule's field, if it has one. It runs nothing, and throws Error for a bad option.
  NearDuplicates(const Documents& given, const Expr& value, const DedupOptions& options);

  /// A row for each document, with `position` and `text_bytes`.
  Plan documents;
  /// A row for each that has a duplicate, with `position`, `text_bytes`, `group` and `is_kept`.
  Plan members;

  const Expr position = new_column("position", kBigintType);
  const Expr text_bytes = new_column("text_bytes", kBigintType);
  /// The position of its first member.
  const Expr group = new_column("group", kBigintType);
  const Expr is_kept = new_column("kept", kBooleanType);

  [[nodiscard]] Plan removed() const;
};

}  // namespace faro::detail
