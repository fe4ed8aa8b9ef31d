// The shuffle sorts each partition's rows. Each goes out as it came in, with a cell for each function after it.
#include "dataset/batching_writer.hpp"
#include "sort/replay_buffer.hpp"
#include "table/operators/row_exchange.hpp"
#include "table/operators/window_frames.hpp"

namespace faro::detail {
namespace {

/// The part of a task's memory that holds its records for the functions to read. The rest go to scratch.
constexpr std::size_t kWindowShareParts = 4;

/// Tells where the records change in their first few fields. For one task.
class RunDetector {
 public:
  RunDetector(Task& task, const RowLayout& layout, std::size_t fields)
      : task_(task), layout_(layout), fields_(fields) {}

  [[nodiscard]] bool continues_run(const RecordView& record) const {
    return has_run_ && record.key().starts_with(start_);
  }

  /// Says whether the record starts a run.
  bool add(const RecordView& record) {
    if (continues_run(record)) return false;
    const std::string_view start(record.data, layout_.skip(0, fields_, record.data));
    reserve_copies(task_, 4 * start.size());
    replace_text(start_, start);
    return has_run_ = true;
  }

 private:
  Task& task_;
  const RowLayout& layout_;
  const std::size_t fields_;
  bool has_run_ = false;
  std::string start_;
};

/// Reads ahead to the end of a run.
class RunScout {
 public:
  explicit RunScout(const ReplayBuffer& records) : stream_(records.open()), cursor_(*stream_) {}

  /// For each run in turn, once `run` has its first record.
  [[nodiscard]] std::int64_t end_of(const RunDetector& run) {
    for (; !cursor_.done() && run.continues_run(cursor_.record()); cursor_.advance()) ++row_;
    return row_;
  }

 private:
  const std::unique_ptr<RecordStream> stream_;
  RecordCursor cursor_;
  std::int64_t row_ = 0;
};

class WindowOperator final : public ShufflingOperator {
 public:
  WindowOperator(const Plan& plan, OperatorPtr input)
      : ShufflingOperator(plan, std::move(input), "window"), window_(*plan->as<step::Window>()) {
    for (const Expr& key : window_.partition) format_.add(key, kKeyCell);
    format_.end_hashed();
    for (const SortKey& key : window_.order) format_.add(key.value, key.format());
    format_.end_key();
    for (const WindowCall& call : window_.calls) {
      first_fields_.push_back(format_.values.size());
      for (const Expr& value : call.inputs()) format_.add(value, cell_format_of(call));
    }
    Exprs columns = ColumnSet(plan->columns).among(input_columns());
    std::vector<std::size_t> fields = format_.add_columns(columns);
    // The results follow the last field.
    if (!format_.values.empty()) format_.layout.fields.back().is_raw = false;
    if (!plan->input()->is_ordered) format_.order_ties();

    result_ = format_.layout;
    for (const WindowCall& call : window_.calls) {
      columns.push_back(call.result);
      fields.push_back(result_.fields.size());
      result_.fields.push_back({call.result->type, cell_format_of(call)});
    }
    const ColumnSet known(columns);
    std::vector<std::size_t> wanted;
    for (const Expr& column : plan->columns) wanted.push_back(fields[known.index_of(*column)]);
    decoder_.emplace(result_, std::move(wanted));
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    std::unique_ptr<ReplayBuffer> stored;
    std::unique_ptr<RecordStream> records = open(task, partition);
    if (!std::ranges::all_of(window_.calls, &WindowCall::streams)) {
      stored = make_replay_buffer(task.context, kWindowShareParts);
      copy_records(*std::exchange(records, nullptr), *stored);
      stored->rewind();
      records = stored->open();
    }
    DecodingSink rows(task.context.memory, *decoder_, sink);
    BatchingWriter out(task.context.memory, rows);
    add_results(task, *records, stored.get(), out);
    out.flush();
  }

 private:
  void add_results(Task& task, RecordStream& records, const ReplayBuffer* stored, RecordWriter& out) const {
    std::vector<std::unique_ptr<WindowComputer>> computers;
    for (const WindowCall& call : window_.calls)
      computers.push_back(
          make_window_computer(call, format_.layout, first_fields_[computers.size()], stored, task.context.memory));
    RunDetector partitions(task, format_.layout, window_.partition.size());
    RunDetector peers(task, format_.layout, window_.partition.size() + window_.order.size());
    std::optional<RunScout> partition_scout;
    std::optional<RunScout> peer_scout;
    if (stored != nullptr) {
      partition_scout.emplace(*stored);
      peer_scout.emplace(*stored);
    }

    WindowPlace place;
    for_each_record(records, [&](const RecordView& record) {
      ++place.row;
      if (partitions.add(record)) {
        place.partition_begin = place.row;
        place.dense_rank = 0;
        if (partition_scout) place.partition_end = partition_scout->end_of(partitions);
      }
      if (window_.limit && std::cmp_greater_equal(place.row - place.partition_begin, *window_.limit)) return;
      if (peers.add(record)) {
        place.peers_begin = place.row;
        ++place.dense_rank;
        if (peer_scout) place.peers_end = peer_scout->end_of(peers);
      }
      out.append(record.bytes());
      for (const std::unique_ptr<WindowComputer>& computer : computers) computer->compute(place, record, out);
      out.end_record(0, record.value_offset, 0);
    });
  }

  Layout materialize(Engine& engine, int multiple) override {
    return group(engine, multiple, window_.partition, rows_of(input(), input_columns(), format_, window_.limit),
                 {.sorted = true});
  }

  const step::Window& window_;
  RowFormat format_;
  /// For each call, the field of its first input.
  std::vector<std::size_t> first_fields_;
  RowLayout result_;
  std::optional<RowDecoder> decoder_;
};

}  // namespace

OperatorPtr make_window_operator(const Plan& plan, OperatorPtr input) {
  return std::make_shared<WindowOperator>(plan, std::move(input));
}

}  // namespace faro::detail
