#pragma once

#include "jobs/jobs.hpp"
#include "jobs/table_jobs.hpp"
#include "table/actions.hpp"
#include "table/sources/used_names.hpp"

namespace faro::detail {

/// The scan of one of a job's inputs, as typed columns.
class TableInput {
 public:
  /// Collective. It leaves `--where` to filter().
  explicit TableInput(const TableJobSource& source);

  /// Collective. Applies `options.where`.
  static void filter(const std::vector<TableInput*>& inputs, const JobOptions& options);

  [[nodiscard]] Engine& engine() const { return *engine_; }
  [[nodiscard]] const Relation& table() const { return table_; }
  [[nodiscard]] const Plan& plan() const { return table_.plan; }
  // As TextSource::Extra.
  [[nodiscard]] const Expr& filename() const { return filename_; }
  [[nodiscard]] const Expr& position() const { return position_; }
  [[nodiscard]] const Expr& stable_position() const { return stable_position_; }

  /// The columns that `*` gives.
  [[nodiscard]] std::vector<NamedColumn> shown_columns() const;
  /// Reads a name, a number from 1, or a path into a struct. Throws Error.
  [[nodiscard]] NamedColumn column(const std::string& text) const;
  /// Reads a list of those, and of ranges such as `2-7`.
  [[nodiscard]] std::vector<NamedColumn> columns(const std::string& list) const;

  /// The rows whose positions are in the column `position` of `chosen`, in input order, read a second time.
  [[nodiscard]] Plan pick(const Plan& chosen, const Expr& position) const;
  /// Collective. Applies `--select`.
  [[nodiscard]] Relation selected(const Relation& result, const JobOptions& options) const;
  /// An action. Applies `--select` and `--limit`, and writes in this input's format unless the options say otherwise.
  void write_columns(const Relation& result, const JobOptions& options) const;

 protected:
  explicit TableInput(std::shared_ptr<Engine> engine) : engine_(std::move(engine)) {}
  /// `whole` has the source's hidden columns. `text` is the format of a result whose output does not name one.
  void scan(Relation whole, std::optional<Format> text);

 private:
  std::shared_ptr<Engine> engine_;
  Relation table_;
  std::optional<Format> text_format_;
  Expr filename_;
  Expr position_;
  Expr stable_position_;
};

/// Empty if the options use no column.
[[nodiscard]] std::optional<UsedNames> names_used_by(const JobOptions& options);
/// `options.limit` of the rows.
[[nodiscard]] Plan limited(const Plan& rows, const JobOptions& options);
/// In the order of `--sorted`, in which a null is lowest.
[[nodiscard]] Plan sorted_by_columns(const Plan& rows, const Exprs& columns);
[[nodiscard]] Exprs values_of(const std::vector<NamedColumn>& columns);

}  // namespace faro::detail
