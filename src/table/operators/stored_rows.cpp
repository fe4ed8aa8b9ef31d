#include "table/operators/stored_rows.hpp"

namespace faro::detail {

StoredRows::StoredRows(const OperatorPtr& input, Exprs columns)
    : Operator({input}, {}), input_(input), columns_(std::move(columns)) {
  decoder_.emplace(format_.layout, format_.add_columns(columns_));
}

Layout StoredRows::materialize(Engine& engine, int multiple) {
  input_->prepare(engine, multiple);
  cache_ = make_cache(make_feed(input_, rows_of(input_, columns_, format_)), Unpin::kAlways,
                      input_->pipeline() + " > spool");
  return cache_->prepare(engine, multiple);
}

void StoredRows::compute(Task& task, int partition, const BatchSink& sink) const {
  DecodingSink rows(task.context.memory, *decoder_, sink);
  copy_records(*cache_->open(task, partition), rows);
}

std::uint64_t StoredRows::first_number(int partition) const {
  return partition < layout().count() ? cache_->first_position(partition) : count();
}

void StoredRows::read(Task& task, int partition, std::uint64_t first, std::uint64_t end, const BatchSink& sink) const {
  DecodingSink rows(task.context.memory, *decoder_, sink);
  for (end = std::min(end, count()); first < end; ++partition) {
    if (first_number(partition + 1) <= first) continue;
    const std::unique_ptr<RecordStream> stream = cache_->open(task, partition);
    for (std::uint64_t next = first_number(partition); first < std::min(end, first_number(partition + 1));) {
      const RecordBatch records = stream->next();
      ensure(!records.empty(), "a cache has as many rows as it has counted");
      const std::uint64_t start = std::exchange(next, next + records.size());
      if (next <= first) continue;
      const std::uint64_t last = std::min(next, end);
      rows.write(records.subspan(first - start, last - first));
      first = last;
    }
  }
}

Plan make_stored(const Plan& rows) {
  const auto make = [stored = std::make_shared<OperatorPtr>()](const std::vector<Plan>& inputs) {
    if (!*stored) *stored = std::make_shared<StoredRows>(make_operator(inputs.front()), inputs.front()->columns);
    return *stored;
  };
  return make_extension({"Store rows [spool]", rows->columns, make, true}, {rows});
}

}  // namespace faro::detail
