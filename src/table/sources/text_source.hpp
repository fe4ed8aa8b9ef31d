#pragma once

#include <map>

#include "table/plan/table_source.hpp"
#include "table/sources/text_files.hpp"

namespace faro::detail {

/// Types that the user has fixed, by the names of their columns in lower case.
using FixedTypes = std::map<std::string, DataType, std::less<>>;

/// CSV, a table or JSONL, as columns. After the files' own come hidden ones, in the order of Extra.
class TextSource final : public TableSource {
 public:
  enum class Extra {
    kFilename,
    /// The record's text.
    kLine,
    /// The record's own bytes. It and those after it have no name that a query could use.
    kRecord,
    /// As kRowNumberBits has it.
    kPosition,
    /// A number that ascends with the records, and that no choice of ranks or splits changes. That may cost a pass over
    /// compressed files.
    kStablePosition,
  };
  static constexpr std::size_t kExtras = 5;

  /// Collective. Only the columns for which `is_used` holds get their types, and may be scanned.
  TextSource(Engine& engine, std::shared_ptr<const TextFiles> files,
             const std::function<bool(std::string_view)>& is_used, const FixedTypes& types);
  /// Only the hidden columns, so nothing is read or checked.
  explicit TextSource(std::shared_ptr<const TextFiles> files);

  [[nodiscard]] std::string name() const override { return files_->name; }
  [[nodiscard]] const std::vector<SourceColumn>& columns() const override { return columns_; }
  [[nodiscard]] double rows() const override { return rows_; }
  [[nodiscard]] bool skips_bad_rows() const override { return files_->bad_records.are_skipped; }
  [[nodiscard]] std::shared_ptr<Operator> scan(const std::vector<std::size_t>& indices, const Exprs& columns,
                                               const Exprs& filters) const override;

  [[nodiscard]] const TextFiles& files() const { return *files_; }
  [[nodiscard]] std::size_t index_of(Extra extra) const {
    return columns_.size() - kExtras + static_cast<std::size_t>(extra);
  }
  /// Whether every record is parsed, even by a scan that reads no field.
  [[nodiscard]] bool checks_records() const { return checks_records_; }
  [[nodiscard]] double mean_record_bytes() const { return mean_record_bytes_; }

 private:
  void add_extras();

  const std::shared_ptr<const TextFiles> files_;
  bool checks_records_ = false;
  std::vector<SourceColumn> columns_;
  double mean_record_bytes_ = 64;
  double rows_ = 0;
};

}  // namespace faro::detail
