// A task holds its smaller side in a table, and streams the other past it. If that side does not fit, both are sorted,
// and the table takes one range of keys after another.
#include "dataset/engine.hpp"
#include "shuffle/block_store_shuffle_reader.hpp"
#include "sort/replay_buffer.hpp"
#include "table/operators/join_probe.hpp"
#include "table/plan/estimates.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kLeastTableBytes = 256 * kKiB;

/// Unwinds the reading of a side that does not fit.
struct TableIsFull {};

/// Joins the records of one side, a batch at a time. For one task.
class RecordProbe {
 public:
  RecordProbe(TaskContext& task, const JoinFormat& format, std::size_t table_side, const BatchSink& sink)
      : probe_(task, format, table_side, sink),
        arena_(task.memory),
        side_(format.sides.at(1 - table_side)),
        most_rows_(batch_rows_for(side_.columns.size())) {}

  [[nodiscard]] JoinProbe& rows() { return probe_; }

  /// `matched` says which have had a match in an earlier table, and is brought up to date.
  void probe(const JoinTable& table, std::span<const RecordView> records, bool* matched, bool is_last_table) {
    for (std::size_t first = 0; first < records.size(); first += most_rows_) {
      const std::span<const RecordView> some = records.subspan(first, std::min(most_rows_, records.size() - first));
      arena_.reset();
      const Batch batch = side_.decoder->decode(some, arena_);
      probe_.probe(table, some, batch, 0, matched + first);
      if (is_last_table) probe_.finish_rows(batch, matched + first);
    }
  }

  void probe_once(const JoinTable& table, std::span<const RecordView> records) {
    std::array<bool, kBatchRecords> matched{};
    probe(table, records, matched.data(), true);
  }

 private:
  JoinProbe probe_;
  Arena arena_;
  const JoinFormat::Side& side_;
  const std::size_t most_rows_;
};

/// The records that must meet several tables, since they have a key whose rows on the other side fill more than one.
class WaitingRecords {
 public:
  explicit WaitingRecords(TaskContext& task) : task_(task), records_(make_replay_buffer(task)) {}

  void add(RecordBatch batch) {
    count_ += batch.size();
    records_->write(batch);
  }

  void probe(RecordProbe& probe, const JoinTable& table, bool is_last_table) {
    if (count_ == 0) return;
    if (!matched_) std::ranges::fill((matched_ = task_.memory.allocate(divide_up(count_, 8))).as<char>(), 0);
    const std::span<std::uint8_t> bits = matched_.as<std::uint8_t>();
    records_->rewind();
    std::size_t first = 0;
    for (RecordBatch batch = records_->next(); !batch.empty(); first += batch.size(), batch = records_->next()) {
      std::array<bool, kBatchRecords> matched;
      for (std::size_t at = first; at < first + batch.size(); ++at)
        matched[at - first] = (bits[at / 8] >> at % 8 & 1) != 0;
      probe.probe(table, batch, matched.data(), is_last_table);
      for (std::size_t at = first; at < first + batch.size(); ++at)
        bits[at / 8] |= static_cast<std::uint8_t>(static_cast<unsigned>(matched[at - first]) << at % 8);
    }
    if (!is_last_table) return;
    records_->clear();
    matched_ = {};
    count_ = 0;
  }

 private:
  TaskContext& task_;
  const std::unique_ptr<ReplayBuffer> records_;
  std::size_t count_ = 0;
  /// A bit for each.
  Buffer matched_;
};

class JoinOperator final : public StepOperator {
 public:
  JoinOperator(const Plan& plan, std::vector<OperatorPtr> inputs)
      : StepOperator(plan, std::move(inputs)), format_(*plan) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    TaskMemory& memory = task.context.memory;
    const std::size_t side = sides_->smaller_side(partition);
    // The joins that this one feeds have built their tables already.
    const std::size_t free_bytes = memory.fair_share_bytes() - std::min(memory.fair_share_bytes(), memory.held_bytes());
    JoinTable table(memory, std::max(free_bytes / 3, kLeastTableBytes));
    RecordProbe probe(task.context, format_, side, sink);
    if (!try_fill(task, partition, side, table)) return join_sorted(task, partition, side, table, probe);

    table.build_index();
    if (const IdRange own = sides_->partitions_in_place(partition, 1 - side); own.size() != 0) {
      for (int next = own.first; next < own.end; ++next) probe_in_place(task, next, 1 - side, table, probe.rows());
    } else {
      FunctionSink probing([&](RecordBatch records) { probe.probe_once(table, records); });
      read(task, partition, 1 - side, probing);
    }
    probe.rows().finish_table(table);
  }

  [[nodiscard]] std::string pipeline() const override {
    for (std::size_t side = 0; side < 2; ++side) {
      if (sides_->partitions_in_place(0, side).size() != 0) return input(side)->pipeline() + " > join";
    }
    return "join";
  }

  void release_before(int end) override { sides_->release_before(end); }

 private:
  /// Rows that can neither match nor be in the result are left out.
  void write_side(std::size_t side, Task& task, int partition, RecordSink& sink) const {
    TaskMemory& memory = task.context.memory;
    Evaluator needs(memory, input_columns(side), format_.sides.at(side).needs);
    RowWriter writer(memory, input_columns(side), format_.sides.at(side).format);
    Arena arena(memory);
    input(side)->compute(task, partition, [&](const Batch& batch) {
      const Rows rows = needs.select(batch);
      arena.reset();
      if (!rows.empty()) writer.write(rows.size() == batch.rows ? batch : take(batch, rows, arena), sink);
    });
  }

  void read(Task& task, int partition, std::size_t side, RecordSink& sink) const {
    const IdRange own = sides_->partitions_in_place(partition, side);
    if (own.size() == 0) copy_records(*sides_->open(task, partition, side), sink);
    for (int next = own.first; next < own.end; ++next) write_side(side, task, next, sink);
  }

  /// Where only the left rows are wanted, and any right row of their key will do, one of each key is enough.
  [[nodiscard]] bool try_add(JoinTable& table, std::size_t side, const RecordView& record) const {
    const bool is_repeat = side == 1 && !format_.join.makes_pairs() && format_.keys.residual.empty() &&
                           table.latest() != nullptr && table.latest()->key() == record.key();
    return is_repeat || table.try_add(record, format_.can_match(record));
  }

  [[nodiscard]] bool try_fill(Task& task, int partition, std::size_t side, JoinTable& table) const {
    std::size_t count = 0;
    FunctionSink filling([&](RecordBatch records) {
      for (const RecordView& record : records) {
        if (++count > task.context.limits.force_records || !try_add(table, side, record)) throw TableIsFull{};
      }
    });
    try {
      read(task, partition, side, filling);
      return true;
    } catch (const TableIsFull&) {
      table.clear();
      return false;
    }
  }

  /// Only the keys are encoded.
  void probe_in_place(Task& task, int partition, std::size_t side, const JoinTable& table, JoinProbe& probe) const {
    RowWriter keys(task.context.memory, input_columns(side), format_.sides.at(side).keys);
    ColumnPicker picker(input_columns(side), format_.sides.at(side).columns);
    input(side)->compute(task, partition, [&](const Batch& given) {
      const Batch batch = picker.pick(given);
      std::array<bool, kBatchRows> matched{};
      std::size_t first = 0;
      FunctionSink probing([&](RecordBatch records) {
        probe.probe(table, records, batch, std::exchange(first, first + records.size()), matched.data());
      });
      keys.write(given, probing);
      probe.finish_rows(batch, matched.data());
    });
  }

  void join_sorted(Task& task, int partition, std::size_t side, JoinTable& table, RecordProbe& probe) const {
    const auto sorted = [&](std::size_t which) {
      return ReducedStream(task.context, {nullptr, Order::kKey}, spill_codec_,
                           [&](RecordSink& sorter) { read(task, partition, which, sorter); });
    };
    WaitingRecords waiting(task.context);
    ReducedStream table_stream = sorted(side);
    ReducedStream other_stream = sorted(1 - side);
    RecordCursor next(table_stream);
    RecordBatch others = other_stream.next();
    // The key of the waiting records has rows in the table, and may have more beyond it.
    bool is_waiting = false;
    do {
      table.clear();
      bool has_one_key = true;
      for (std::size_t count = 0; !next.done() && count < task.context.limits.force_records; ++count, next.advance()) {
        const bool has_new_key = table.latest() != nullptr && table.latest()->key() != next.record().key();
        if (!try_add(table, side, next.record())) break;
        has_one_key = has_one_key && !has_new_key;
      }
      table.build_index();
      const bool goes_on = !next.done() && next.record().key() == table.latest()->key();
      if (!(is_waiting && has_one_key)) waiting.probe(probe, table, true);

      const auto pass_while = [&](const auto& is_in_range, const auto& take_records) {
        while (!others.empty() && is_in_range(others.front())) {
          const auto size =
              static_cast<std::size_t>(std::ranges::partition_point(others, is_in_range) - others.begin());
          take_records(others.first(size));
          others = size == others.size() ? other_stream.next() : others.subspan(size);
        }
      };
      pass_while([&](const RecordView& other) { return next.done() || other.key() < next.record().key(); },
                 [&](RecordBatch records) { probe.probe_once(table, records); });
      pass_while([&](const RecordView& other) { return goes_on && other.key() == next.record().key(); },
                 [&](RecordBatch records) { waiting.add(records); });
      waiting.probe(probe, table, !goes_on);
      is_waiting = goes_on;
      probe.rows().finish_table(table);
    } while (!next.done());
  }

  /// A filter pays if the other side has under half of the keys that its table had before any condition.
  [[nodiscard]] std::uint64_t filtered_below(std::size_t side) const {
    const JoinFormat::Kept kept = format_.sides.at(side).kept;
    if (format_.keys.empty() || (kept != JoinFormat::Kept::kNone && kept != JoinFormat::Kept::kMatched)) return 0;
    const double keys = 1 / key_selectivity(*plan().inputs[0], *plan().inputs[1], format_.keys);
    return static_cast<std::uint64_t>(std::min(keys / 2, 1e18));
  }

  Layout materialize(Engine& engine, int multiple) override {
    const step::Join::Kind kind = format_.join.kind;
    CoGroupSpec spec{.divisible = {kind != step::Join::Kind::kFull, kind == step::Join::Kind::kInner},
                     .is_hash_join = true,
                     .has_one_key = format_.keys.empty()};
    std::array<FeedPtr, 2> feeds;
    for (std::size_t side = 0; side < 2; ++side) {
      input(side)->prepare(engine);
      spec.names.at(side) = input(side)->pipeline() + " > join";
      spec.filtered_below.at(side) = filtered_below(side);
      spec.yield.at(side) = plan().rows / unfiltered_rows(*plan().inputs[side]);
      spec.outnumbers_other.at(side) =
          is_whole_table(*plan().inputs[side]) && plan().inputs[side]->rows > 2 * plan().inputs[1 - side]->rows;
      const bool is_by_keys = plan().inputs[side]->is_partitioned_by(format_.keys.sides.at(side));
      feeds.at(side) =
          make_feed(with_layout(input(side), [is_by_keys](Layout& layout) { layout.hashed &= is_by_keys; }),
                    std::bind_front(&JoinOperator::write_side, this, side));
    }
    sides_ = make_cogroup(feeds[0], feeds[1], std::move(spec));
    const Layout& layout = sides_->prepare(engine, multiple);
    spill_codec_ = engine.runtime().sizing().spill_codec(layout.size_bytes());
    return layout;
  }

  const JoinFormat format_;
  std::shared_ptr<CoGroup> sides_;
  Codec spill_codec_ = Codec::kNone;
};

}  // namespace

OperatorPtr make_join_operator(const Plan& plan, std::vector<OperatorPtr> inputs) {
  return std::make_shared<JoinOperator>(plan, std::move(inputs));
}

}  // namespace faro::detail
