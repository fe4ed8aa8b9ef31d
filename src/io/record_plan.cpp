#include "io/record_plan.hpp"

#include "io/probe_scanner.hpp"

namespace faro::detail {

void RecordPlan::survey(const InputPaths& inputs, ColumnRule rule) {
  // The size of a file of fixed records is checked before any is read.
  const bool is_fixed = format_.kind == Format::Kind::kFixed;
  input_.survey(inputs, is_fixed ? InputPlan::Access::kRandom : InputPlan::Access::kSequential);
  read_file_heads(input_, input_.format(), rule, heads_);
  format_.separator = heads_.separator;
  if (is_fixed) check_fixed_sizes();
  if (format_.kind == Format::Kind::kCsv && !input_.runtime().config().dry_run)
    csv_splits_ = find_csv_splits(scanned(), format_);
}

void RecordPlan::check_fixed_sizes() const {
  const std::size_t size = format_.record_bytes;
  if (size > input_.runtime().cluster().longest_record_bytes()) refuse_long_record(input_, "the format", size);
  for (std::size_t file = 0; file < input_.files().size(); ++file) {
    const std::uint64_t file_bytes = input_.file_range(file).size();
    const std::uint64_t rest = file_bytes % size;
    if (rest == 0) continue;
    fail(kBadData, "{}, byte {}: the last record has only {} of its {} bytes", input_.name_of(file), file_bytes - rest,
         rest, size);
  }
}

std::uint16_t RecordPlan::add_schema(Schemas& schemas) const {
  return schemas.add(Schema(format_, heads_.head), heads_.comments);
}

ByteRange RecordPlan::range(int split) const {
  ByteRange range = input_.split(split);
  if (!csv_splits_.empty()) range.begin = csv_splits_[static_cast<std::size_t>(split)].begin;
  return range;
}

std::unique_ptr<RecordScanner> RecordPlan::scan(const TaskResources& task, int split) const {
  return std::make_unique<SplitScanner>(task, scanned(), format_, range(split), &task.metrics);
}

std::unique_ptr<RecordScanner> RecordPlan::scan_all(const TaskResources& task) const {
  const std::uint64_t end = input_.split_count() == 0 ? 0 : input_.split(input_.split_count() - 1).end;
  return std::make_unique<SplitScanner>(task, scanned(), format_, ByteRange{0, end});
}

std::unique_ptr<RecordScanner> RecordPlan::probe(const TaskResources& task, int split, std::size_t count) const {
  const bool can_seek = csv_splits_.empty() || csv_splits_[static_cast<std::size_t>(split)].is_line_by_line;
  const bool is_whole = input_.has_whole_file_splits();
  const std::uint64_t size_bytes = is_whole ? input_.split_data_bytes(split) : range(split).size();
  return std::make_unique<ProbeScanner>(task, scanned(), format_, range(split), divide_up(size_bytes, count),
                                        can_seek && !is_whole);
}

}  // namespace faro::detail
