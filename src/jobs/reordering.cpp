// The jobs that move whole records: sort, shuffle and partition.
#include "formats/text/text_rules.hpp"
#include "jobs/job_input.hpp"
#include "table/plan/placement.hpp"

namespace faro::detail {
namespace {

/// Adds the columns that put records in `order`, and returns their keys.
SortKeys read_order(const JobInput& input, const RecordOrder& order, const JobOptions& options, Plan& rows) {
  const bool ends_with_record = order.last_resort == RecordOrder::LastResort::kAscending;
  SortKeys keys;
  if (!order.keys.empty() || !ends_with_record) {
    keys.push_back({new_raw_column("key")});
    rows = input.read(rows, values_of(keys),
                      [order, keeps_record = !options.writes_columns()](const Record& record, DerivedRow& row) {
                        const auto write = [&](ByteWriter& room) {
                          KeyWriter key(room, {});
                          order.write_lead(record, key);
                        };
                        if (keeps_record) return row.add_key_before_record(write);
                        write(row.room_for(0));
                        row.add_written();
                      });
  } else if (!order.counts_every_byte) {
    rows = input.read(rows, {}, [order](const Record& record, DerivedRow&) { order.check(record); });
  }
  if (ends_with_record) keys.push_back({input.record()});
  return keys;
}

}  // namespace

void run_sort(const JobSource& source, const RecordOrder& order, bool is_unique, const JobOptions& options) {
  const JobInput input = JobInput::filtered(source, options);
  Plan rows = input.plan();
  const step::Sort sort{
      .keys = read_order(input, order, options, rows),
      .ties = is_unique ? step::Sort::Ties::kFirstOnly : step::Sort::Ties::kStable,
      .ignores_last_cr = order.last_resort == RecordOrder::LastResort::kAscending && drops_cr(input.format())};
  input.write_records(make_plan(sort, {rows}), options);
}

void run_shuffle(const JobSource& source, std::optional<std::uint64_t> seed, const JobOptions& options) {
  const JobInput input = JobInput::filtered(source, options);
  input.write_records(
      make_shuffled(input.well_formed(), input.stable_position(), seed ? *seed : new_seed(input.engine())), options);
}

void run_partition(const JobSource& source, const std::optional<RecordKey>& key,
                   const std::optional<RecordOrder>& order, const JobOptions& options) {
  const JobInput input = JobInput::filtered(source, options);
  Plan rows = key ? input.plan() : input.well_formed();
  SortKeys keys;
  if (order) {
    keys.push_back({new_raw_column("order")});
    rows = input.read(rows, values_of(keys), [order = *order](const Record& record, DerivedRow& row) {
      KeyWriter writer(row.room_for(0), {});
      order.write_key(record, writer);
      row.add_written();
    });
  }
  if (key) rows = input.with_key(rows, *key);
  const Expr bytes = key ? rows->columns.back() : nullptr;

  // A limit would undo the parts, so it chooses the records first.
  JobOptions unlimited = options;
  unlimited.limit.reset();
  input.write_records(make_partitioned(limited(rows, options), bytes, options.write.parts, keys), unlimited);
}

}  // namespace faro::detail
