#include "table/arrow/map_batches.hpp"

#include <fmt/ranges.h>

#include "base/checksum.hpp"
#include "base/wording.hpp"
#include "columns/print_value.hpp"
#include "dataset/engine.hpp"
#include "dataset/result_stage.hpp"
#include "faro/detail/actions.hpp"
#include "net/message.hpp"
#include "table/arrow/arrow_result.hpp"
#include "table/arrow/arrow_source.hpp"
#include "table/expressions/cast.hpp"
#include "table/operators/row_exchange.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

using TakeChunk = std::function<void(ArrowChunk)>;

/// A node that gives a function its arguments.
class ChunkSource : public Node, public Pipeline {
 public:
  ChunkSource(OperatorPtr input, std::vector<Member> columns, std::string name)
      : Node({input}, {.arguments = checksum(0, name)}),
        input_(std::move(input)),
        type_(DataType::struct_of(std::move(columns))),
        name_(std::move(name)) {}

  /// On a task thread, after prepare().
  virtual void for_each_chunk(Task& task, int partition, const TakeChunk& take) const = 0;
  [[nodiscard]] const DataType& type() const { return type_; }

 protected:
  const OperatorPtr input_;
  const DataType type_;
  const std::string name_;
};

class BatchChunks final : public ChunkSource {
 public:
  BatchChunks(OperatorPtr input, std::vector<Member> columns, std::size_t most_rows)
      : ChunkSource(std::move(input), std::move(columns), "map_batches"), most_rows_(most_rows) {}

  void for_each_chunk(Task& task, int partition, const TakeChunk& take) const override {
    constexpr std::size_t kMostBytes = 4 * kMiB;
    constexpr std::size_t kSharePerByte = 16;
    const std::size_t most_bytes = std::min(task.context.memory.fair_share_bytes() / kSharePerByte, kMostBytes);
    const Buffer charged = task.context.memory.reserve(most_bytes);
    ArrowChunk chunk(type_);
    input_->compute(task, partition, [&](const Batch& batch) {
      for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
        end = first + std::min(batch.rows - first, most_rows_ - chunk.length);
        chunk.append(type_, batch, first, end);
        if (chunk.length == most_rows_ || chunk.size_bytes() >= most_bytes)
          take(std::exchange(chunk, ArrowChunk(type_)));
      }
    });
    if (chunk.length != 0) take(std::move(chunk));
  }

  [[nodiscard]] std::string pipeline() const override { return input_->pipeline() + " > " + name_; }

 private:
  Layout materialize(Engine& engine, int multiple) override { return input_->prepare(engine, multiple); }

  const std::size_t most_rows_;
};

/// The shuffle sorts the rows by their keys. Within a group they keep the input's order, if it has one.
class GroupChunks final : public ChunkSource {
 public:
  /// The plan has the columns, and then the keys.
  GroupChunks(const Plan& plan, std::vector<Member> columns)
      : ChunkSource(make_operator(plan), std::move(columns), "map_groups"), plan_(plan) {
    const auto keys = plan->columns.begin() + std::ssize(type_.members());
    for (const Expr& key : std::span(keys, plan->columns.end())) format_.add(key, kKeyCell);
    format_.end_hashed();
    format_.end_key();
    decoder_.emplace(format_.layout, format_.add_columns({plan->columns.begin(), keys}));
    if (!plan->is_ordered) format_.order_ties();
  }

  void for_each_chunk(Task& task, int partition, const TakeChunk& take) const override {
    Arena arena(task.context.memory);
    ArrowChunk chunk(type_);
    std::string key;
    std::vector<Buffer> charged;
    std::size_t charged_bytes = 0;
    const auto is_of_group = [&](const RecordView& record) { return record.key().starts_with(key); };
    FunctionSink gather([&](RecordBatch records) {
      while (!records.empty()) {
        if (chunk.length != 0 && !is_of_group(records.front())) {
          take(std::exchange(chunk, ArrowChunk(type_)));
          charged.clear();
          charged_bytes = 0;
        }
        if (chunk.length == 0) replace_text(key, {records.front().data, records.front().value_offset});
        const RecordBatch some(records.begin(), std::ranges::find_if_not(records, is_of_group));
        decoder_->decode(some, arena, [&](const Batch& batch) { chunk.append(type_, batch, 0, batch.rows); });
        records = records.subspan(some.size());
        if (chunk.size_bytes() <= charged_bytes + kBatchBytes) continue;
        const std::size_t bytes = chunk.size_bytes() + chunk.size_bytes() / 8;
        charged.push_back(charge(task, bytes - std::exchange(charged_bytes, bytes), key, chunk, arena));
      }
    });
    copy_records(*shuffle_->open(task, partition), gather);
    if (chunk.length != 0) take(std::move(chunk));
  }

  [[nodiscard]] std::string pipeline() const override { return name_; }

 private:
  /// A group may have half of a task's memory. The rest is for the shuffle that it is read from, and for the result.
  [[nodiscard]] Buffer charge(Task& task, std::size_t bytes, const std::string& key, const ArrowChunk& group,
                              Arena& arena) const {
    const std::size_t most_bytes = std::min(task.context.memory.fair_share_bytes() / 2, kGiB);
    if (group.size_bytes() <= most_bytes) return task.context.memory.reserve(bytes);
    std::vector<std::string> values;
    const char* at = arena.copy(key).data();
    for (const RowLayout::Field& field : std::span(format_.layout.fields).first(format_.layout.hashed_fields))
      values.push_back(describe_value(load_cells(field.type, field.format, {&at, 1}, arena), 0));
    fail(kOutOfMemory,
         "the group {} is too large for map_groups: its first {} take over the {} that a task has for one. Raise "
         "memory, lower threads, or select fewer columns",
         fmt::join(values, ", "), counted(group.length, "row"), describe_size(most_bytes));
  }

  Layout materialize(Engine& engine, int multiple) override {
    input_->prepare(engine);
    shuffle_ = make_shuffle(
        make_feed(input_, rows_of(input_, plan_->columns, format_)),
        {.partitioning = Partitioning::kHashOfPrefix, .sorted = true, .name = input_->pipeline() + " > " + name_});
    return shuffle_->prepare(engine, multiple);
  }

  const Plan plan_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
  ExchangePtr shuffle_;
};

ArrowTable call_on(const ArrowMap& map, const ChunkSource& source, ArrowChunk chunk,
                   const std::atomic<bool>& is_cancelled) {
  auto next = [only = std::make_shared<const ArrowChunk>(std::move(chunk))]() mutable { return std::move(only); };
  try {
    return map.function(make_arrow_stream(*source.type().children, std::move(next)), is_cancelled);
  } catch (const Error&) {
    if (is_cancelled) throw TaskCancelled{};
    throw;
  }
}

bool has_null_type(const Member& column) {
  return column.type.id == TypeId::kNull || std::ranges::any_of(column.type.members(), has_null_type);
}

/// `columns`, with what `result` shows of the types that they leave open.
std::vector<Member> with_types_of(const ArrowTable& result, std::vector<Member> columns) {
  if (columns.empty()) return result.columns;
  for (Member& column : columns) {
    const auto other = std::ranges::find(result.columns, column.name, &Member::name);
    if (other != result.columns.end()) column.type = common_type(column.type, other->type).value_or(column.type);
  }
  return columns;
}

/// An action. A result without rows is only a last resort, since its types are often a guess.
std::vector<Member> learn_columns(Engine& engine, const std::shared_ptr<ChunkSource>& source, const ArrowMap& map,
                                  bool tries_no_rows) {
  constexpr int kMostCalls = 16;
  using Lesson = std::pair<bool, ArrowField>;
  const auto try_partition = [&](Task& task, int partition) {
    std::vector<Member> columns;
    std::vector<Member> guessed;
    int calls = 0;
    try {
      source->for_each_chunk(task, partition, [&](ArrowChunk chunk) {
        const ArrowTable result = call_on(map, *source, std::move(chunk), task.context.cancelled);
        if (result.rows == 0) return static_cast<void>(guessed = with_types_of(result, std::move(guessed)));
        columns = with_types_of(result, std::move(columns));
        if (++calls == kMostCalls || std::ranges::none_of(columns, has_null_type)) throw Enough{};
      });
    } catch (const Enough&) {  // NOLINT(bugprone-empty-catch): it only ends the read
    }
    return encode(Lesson(calls != 0, ArrowField::of_table(calls != 0 ? columns : guessed)));
  };
  std::vector<Member> columns;
  std::vector<Member> guessed;
  int lessons = 0;
  const auto learn = [&](std::string result) {
    const auto [has_rows, schema] = decode<Lesson>(std::move(result));
    std::vector<Member>& known = has_rows ? columns : guessed;
    known = with_types_of({schema, schema.columns()}, std::move(known));
    return has_rows && (++lessons == kMostCalls || std::ranges::none_of(columns, has_null_type));
  };
  engine.runtime().run_action("learn columns", source->fingerprint(), [&] {
    run_in_waves(engine, "learn columns", source->prepare(engine), try_partition, learn);
    if (columns.empty()) columns = guessed;
    if (!columns.empty() || !tries_no_rows) return;
    const auto try_no_rows = [&] { return encode(call_on(map, *source, ArrowChunk(source->type()), false).schema); };
    columns = decode<ArrowField>(engine.runtime().decide("the columns", try_no_rows)).columns();
  });
  if (columns.empty()) fail(kBadUsage, "the function gave no result to learn its columns from: give a schema");
  return columns;
}

class MapOperator final : public Operator {
 public:
  MapOperator(std::shared_ptr<ChunkSource> source, ArrowMap map, std::vector<Member> columns)
      : Operator({source}, {}), source_(std::move(source)), map_(std::move(map)), columns_(std::move(columns)) {}

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    ArrowScanner scanner(task, columns_);
    source_->for_each_chunk(task, partition, [&](ArrowChunk chunk) {
      task.context.throw_if_cancelled();
      const ArrowTable result = call_on(map_, *source_, std::move(chunk), task.context.cancelled);
      if (result.rows == 0) return;
      check(result.columns);
      scanner.scan(result, 0, result.rows, sink);
    });
  }

  [[nodiscard]] std::string pipeline() const override { return source_->pipeline(); }

 private:
  /// Types that were learnt take only what they hold without loss.
  void check(const std::vector<Member>& given) const {
    if (const std::optional<std::string> name = unmatched_column(given, columns_))
      fail(kUserCode, "the function's result and its schema do not both have one column {}", excerpt(*name));
    for (const Member& column : columns_) {
      const DataType& type = std::ranges::find(given, column.name, &Member::name)->type;
      const bool fits = map_.columns ? can_cast(type, column.type) : common_type(type, column.type) == column.type;
      if (fits && !would_relabel(type, column.type)) continue;
      fail(kUserCode, "the function gave {} as {}, where {} has {}{}", excerpt(column.name), type.name(),
           map_.columns ? "the schema" : "its first result", column.type.name(), map_.columns ? "" : ": give a schema");
    }
  }

  Layout materialize(Engine& engine, int multiple) override {
    const Layout& given = source_->prepare(engine, multiple);
    return {.partitions = given.partitions, .local_sorts = given.local_sorts};
  }

  const std::shared_ptr<ChunkSource> source_;
  const ArrowMap map_;
  const std::vector<Member> columns_;
};

using MakeChunkSource = std::function<std::shared_ptr<ChunkSource>(const Plan& optimized)>;

Relation mapped(Engine& engine, const Relation& table, const Plan& input, const MakeChunkSource& make_source,
                ArrowMap map, bool keeps_order) {
  const std::shared_ptr<ChunkSource> tried = map.columns ? nullptr : make_source(optimize(input));
  const std::vector<Member> columns = map.columns ? *map.columns : learn_columns(engine, tried, map, keeps_order);
  require_table_columns(columns);
  Relation result{nullptr, {}, table.format};
  for (const Member& column : columns) result.columns.push_back({column.name, new_column(column.name, column.type)});
  auto make = [tried, make_source, map = std::move(map), columns](const std::vector<Plan>& inputs) {
    return std::make_shared<MapOperator>(tried ? tried : make_source(inputs.front()), map, columns);
  };
  return result.on(make_extension(
      {keeps_order ? "Map batches" : "Map groups [shuffle by key]", result.values(), std::move(make), keeps_order},
      {input}));
}

}  // namespace

Relation map_batches(Engine& engine, const Relation& table, ArrowMap map) {
  require_argument(map.batch_rows != 0, "a batch has at least one row");
  const auto make_source = [columns = members_of(table), rows = map.batch_rows](const Plan& plan) {
    return std::make_shared<BatchChunks>(make_operator(plan), columns, rows);
  };
  return mapped(engine, table, table.shown().plan, make_source, std::move(map), true);
}

Relation map_groups(Engine& engine, const Relation& table, const Exprs& keys, ArrowMap map) {
  Exprs values;
  for (const NamedColumn& column : table.columns) {
    if (column.visibility == NamedColumn::Visibility::kShown) values.push_back(column.column);
  }
  const auto make_source = [columns = members_of(table)](const Plan& plan) {
    return std::make_shared<GroupChunks>(plan, columns);
  };
  return mapped(engine, table, make_project(table.plan, values + keys), make_source, std::move(map), false);
}

}  // namespace faro::detail
