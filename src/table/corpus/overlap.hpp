#pragma once

#include "table/corpus/documents.hpp"

namespace faro::detail {

/// The documents that share an n-gram with a reference text, or hold a shorter one whole.
struct Overlap {
  /// A shorter reference text would be found in too many documents by chance.
  static constexpr std::size_t kLeastWholeWords = 8;

  /// The `position` of the references is any value that says where each is from. It runs nothing.
  Overlap(const Documents& documents, const Documents& references, int ngram);

  /// Each document's position, with each origin that it overlaps. It is stored, so all its uses share one search.
  Plan matches;
  Expr position;
  Expr origin;
  /// Its one column has each origin that has given an n-gram.
  Plan origins;

  /// Its one column has each position once.
  [[nodiscard]] Plan removed() const { return make_aggregate(matches, {position}, {}); }
};

}  // namespace faro::detail
