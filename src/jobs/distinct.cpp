// Only keys and positions are shuffled. The records that stay are then read again.
#include "formats/text/text_rules.hpp"
#include "jobs/job_input.hpp"
#include "jobs/typed_plans.hpp"
#include "jobs/written_values.hpp"

namespace faro::detail {
namespace {

/// As choose_copies().
Plan choose_records(const JobInput& input, const DistinctJob& job) {
  const Expr key = new_raw_column("key");
  const Expr is_missing = new_column("is_missing", kBooleanType);
  const Expr rank = new_column("rank", kBytesType);
  const ValueReader values(input.format().kind == Format::Kind::kJsonl, input.rules());
  const Plan rows =
      input.read(input.plan(), {key, is_missing, rank}, [job, values](const Record& record, DerivedRow& row) {
        const std::string_view bytes = job.key.add_to(row, record);
        row.add_boolean(job.rule.missing_keys_are_unequal && job.key.count_missing(bytes) == job.key.fields().size());
        job.keep_by ? add_order(values.number_or_time(record, *job.keep_by), row) : static_cast<void>(row.add_view({}));
      });

  return choose_copies(rows, {key}, job.rule.missing_keys_are_unequal ? is_missing : nullptr,
                       job.keep_by ? rank : nullptr, input.position(), job.rule.keep);
}

/// The count comes first, so that it is in one column whatever the record's width.
void write_counted(const JobInput& input, const Plan& rows, const Expr& count, const JobOptions& options) {
  if (options.writes_columns()) {
    Relation counted = input.table().on(rows);
    counted.columns.insert(counted.columns.begin(), {"count", count});
    return input.write_columns(counted, options);
  }
  const LineStyle style{input.format()};
  const std::optional<Record> names = input.columns().header();
  const auto print = [&](Task&, const BatchSource& source, LineWriter& line) {
    source([&](const Batch& batch) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        if (style.is_json()) line.add(R"({"count":)");
        line.add_whole(batch.columns[0].as<std::int64_t>()[row]);
        style.is_json() ? line.add(R"(,"record":)") : line.add(style.format.separator);
        line.add(without_cr(style.format, batch.columns[1].as<std::string_view>()[row]));
        if (style.is_json()) line.add('}');
        line.end();
      }
    });
  };
  input.write_lines(make_project(limited(rows, options), {count, input.record()}), style,
                    names ? fmt::format("count{}{}", style.format.separator, names->text()) : "", options, print);
}

}  // namespace

void run_distinct(const JobSource& source, const DistinctJob& job, const JobOptions& options) {
  const JobInput input = JobInput::filtered(source, options);
  const Plan chosen = choose_records(input, job);
  Plan rows = input.pick(chosen, chosen->columns.end()[-2]);
  if (job.rule.is_sorted) rows = input.sorted_by(rows, job.key);
  job.rule.counts ? write_counted(input, rows, chosen->columns.back(), options) : input.write_records(rows, options);
}

}  // namespace faro::detail
