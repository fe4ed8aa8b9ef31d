#pragma once

#include "jobs/jobs.hpp"
#include "jobs/line_writer.hpp"
#include "jobs/table_input.hpp"
#include "table/batch_output.hpp"
#include "table/operators/derived_row.hpp"

namespace faro::detail {

/// The scan of one of a job's inputs. It has each record's bytes, and the typed columns that the options use.
class JobInput : public TableInput {
 public:
  using Read = std::function<void(const Record&, DerivedRow&)>;

  /// Collective. It leaves `options.where` to filter().
  JobInput(const JobSource& source, const JobOptions& options);

  /// For a job of one input. It applies `options.where`.
  [[nodiscard]] static JobInput filtered(const JobSource& source, const JobOptions& options);

  [[nodiscard]] const Columns& columns() const { return columns_; }
  [[nodiscard]] const Format& format() const { return columns_.format(); }
  [[nodiscard]] const ValueRules& rules() const { return source_.rules; }

  // As TextSource::Extra.
  [[nodiscard]] const Expr& record() const { return record_; }

  /// The typed value of a field.
  [[nodiscard]] Expr value_of(const Field& field) const;
  [[nodiscard]] NamedColumn column_of(const Field& field) const;
  /// A header's own name for a field, its number, or a JSON path without its first dot.
  [[nodiscard]] std::string name_of(const Field& field) const;

  /// `rows` are some of this input's, straight from its scan. The result has `columns` too.
  [[nodiscard]] Plan read(const Plan& rows, Exprs columns, Read read) const;
  /// For a job that reads no field. A title would otherwise pass for a header.
  [[nodiscard]] Plan well_formed() const;
  /// The same rows, with a last column that has the key's bytes.
  [[nodiscard]] Plan with_key(const Plan& rows, const RecordKey& key) const;
  /// In the order of `--sorted`.
  [[nodiscard]] Plan sorted_by(const Plan& rows, const RecordKey& key) const;

  // These are actions.
  /// Writes the records of `rows`, which are this input's in any order, or else their typed columns.
  void write_records(const Plan& rows, const JobOptions& options) const;

  using PrintLines = std::function<void(Task&, const BatchSource&, LineWriter&)>;
  /// Writes the lines that `print` makes of the batches of `rows`. Unless it is empty, `header` comes first.
  void write_lines(const Plan& rows, const LineStyle& style, std::string header, const JobOptions& options,
                   const PrintLines& print) const;

 private:
  JobSource source_;
  Columns columns_;
  Expr record_;
};

/// A column of bytes that is never null, and that is stored with no mark at its end where that can be.
[[nodiscard]] Expr new_raw_column(std::string name);
/// Bytes that put the values of a key in the order of `--sorted`.
[[nodiscard]] Expr order_of(const RecordKey& key, const Expr& bytes);

}  // namespace faro::detail
