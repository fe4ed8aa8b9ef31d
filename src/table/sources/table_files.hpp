#pragma once

#include "faro/detail/input_paths.hpp"
#include "table/relation.hpp"
#include "table/sources/text_source.hpp"
#include "table/sources/used_names.hpp"

namespace faro::detail {

/// Some files as a table, whatever their format. It lists them once, so a pipe can be scanned many times. Every call is
/// collective.
class TableFiles {
 public:
  /// Throws Error.
  TableFiles(Engine& engine, const InputPaths& paths, const ReadOptions& options, FixedTypes types);

  /// Its columns are new each time.
  [[nodiscard]] Relation relation(const UsedNames& used);
  /// The same, with every hidden column of its source.
  [[nodiscard]] Relation whole_relation(const UsedNames& used);

 private:
  Engine& engine_;
  const FixedTypes types_;
  /// Null for Parquet.
  std::shared_ptr<const TextFiles> text_;
  std::vector<Member> directory_columns_;
  TableSourcePtr source_;
  bool has_all_columns_ = false;
};

}  // namespace faro::detail
