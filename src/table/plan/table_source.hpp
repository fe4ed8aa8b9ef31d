#pragma once

#include <limits>

#include "table/expressions/expression.hpp"

namespace faro::detail {

class Operator;

/// A row's position is the number of its partition, and below that this many bits that ascend with the rows.
constexpr int kRowNumberBits = 40;

/// Every rank holds a plan on the heap, inside its reserve, and a plan grows with its columns.
constexpr std::size_t kMostColumns = 4096;

struct SourceColumn {
  std::string name;
  DataType type;
  /// `*` leaves it out.
  bool is_hidden = false;
  /// Estimates: the size of a value in a shuffle, and the most different values that there may be.
  double mean_bytes = 8;
  double most_distinct = std::numeric_limits<double>::infinity();
  /// As Expression::is_raw.
  bool is_raw = false;
};

/// Rows that a plan can scan, such as those of some files. Its answers are the same on every rank.
class TableSource : public std::enable_shared_from_this<TableSource> {
 public:
  virtual ~TableSource() = default;

  /// For people.
  [[nodiscard]] virtual std::string name() const = 0;
  [[nodiscard]] virtual const std::vector<SourceColumn>& columns() const = 0;
  /// An estimate.
  [[nodiscard]] virtual double rows() const = 0;

  /// Whether each scan gives the same rows in the same order.
  [[nodiscard]] virtual bool is_repeatable() const { return true; }
  /// Whether a scan leaves out a row that has a bad value in a column that it reads.
  [[nodiscard]] virtual bool skips_bad_rows() const { return false; }
  /// An operator that gives the columns of these `indices`, in the source's order of rows. It may leave out rows that
  /// fail `filters`, in which those columns are `columns`.
  [[nodiscard]] virtual std::shared_ptr<Operator> scan(const std::vector<std::size_t>& indices, const Exprs& columns,
                                                       const Exprs& filters) const = 0;
};

using TableSourcePtr = std::shared_ptr<const TableSource>;

}  // namespace faro::detail
