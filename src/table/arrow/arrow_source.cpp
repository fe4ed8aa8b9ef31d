#include "table/arrow/arrow_source.hpp"

#include "base/ascii.hpp"
#include "base/checksum.hpp"
#include "base/wording.hpp"
#include "columns/arrow_reader.hpp"
#include "columns/print_value.hpp"
#include "dataset/engine.hpp"
#include "net/message.hpp"
#include "table/expressions/cast.hpp"
#include "table/operators/operator.hpp"

namespace faro::detail {
namespace {

/// What the ranks tell each other of their tables.
struct ArrowFacts {
  /// Its format is empty if there is no table.
  ArrowField schema;
  std::uint64_t rows = 0;
  std::vector<std::uint64_t> column_bytes = {};

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& schema& rows& column_bytes;
  }
};

std::size_t index_named(std::span<const Member> columns, const std::string& name) {
  return static_cast<std::size_t>(std::ranges::find(columns, name, &Member::name) - columns.begin());
}

ArrowFacts facts_of(const ArrowTable* table) {
  if (table == nullptr) return {};
  ArrowFacts facts{table->schema, table->rows, std::vector<std::uint64_t>(table->columns.size())};
  for (std::size_t column = 0; column < table->columns.size(); ++column) {
    for (const ArrowArray& batch : table->batches)
      facts.column_bytes[column] += estimate_arrow_bytes(table->schema.children[column], *batch.children[column]);
  }
  return facts;
}

/// The types of a table without rows are often a guess, so they count only if no rank has any.
ArrowFacts combined_facts(const std::vector<ArrowFacts>& ranks) {
  auto model = std::ranges::find_if(ranks, [](const ArrowFacts& own) { return own.rows != 0; });
  if (model == ranks.end())
    model = std::ranges::max_element(ranks, {}, [](const ArrowFacts& own) { return own.schema.children.size(); });
  std::vector<Member> columns = model->schema.children.empty() ? std::vector<Member>() : model->schema.columns();
  require_table_columns(columns);
  ArrowFacts all{{}, 0, std::vector<std::uint64_t>(columns.size())};
  for (std::size_t rank = 0; rank < ranks.size(); ++rank) {
    if (ranks[rank].rows == 0) continue;
    const std::vector<Member> own = ranks[rank].schema.columns();
    if (const std::optional<std::string> name = unmatched_column(columns, own))
      fail(kBadUsage, "only one of the ranks {} and {} has a column {}", model - ranks.begin(), rank, excerpt(*name));
    all.rows += ranks[rank].rows;
    for (std::size_t column = 0; column < own.size(); ++column) {
      const std::size_t index = index_named(columns, own[column].name);
      const std::optional<DataType> type = common_type(columns[index].type, own[column].type);
      if (!type || would_relabel(own[column].type, columns[index].type)) {
        fail(kBadUsage, "{} is {} on rank {}, and {} on earlier ranks", excerpt(own[column].name),
             own[column].type.name(), rank, columns[index].type.name());
      }
      columns[index].type = *type;
      all.column_bytes[index] += ranks[rank].column_bytes[column];
    }
  }
  all.schema = ArrowField::of_table(std::move(columns));
  return all;
}

/// Only a fraction may be rounded, and only to another. An id must not be, and pandas makes floats of the integers in a
/// frame that has a gap, so the two often meet.
void refuse_rounding(const Column& given, const Column& cast, const std::string& name, Arena& arena) {
  const DataType& from = *given.type;
  const DataType& to = *cast.type;
  for (std::size_t child = 0; from.id == to.id && child < to.members().size(); ++child)
    refuse_rounding(given.children[child], cast.children[child], name, arena);
  const auto is_fraction = [](const DataType& type) { return type.is_number() && !type.is_integer(); };
  const auto is_plain = [](const DataType& type) { return !type.is_nested() && type.physical() != Physical::kString; };
  if (!is_plain(from) || !is_plain(to) || from.id == TypeId::kNull || !can_cast(to, from)) return;
  if (from == to || (is_fraction(from) && is_fraction(to))) return;
  const Column back = cast_column(cast, from, OnFailure::kNull, arena);
  visit_slots(from.physical(), [&]<class Slot>(Slot) {
    if constexpr (std::equality_comparable<Slot>) {
      const auto row = static_cast<std::size_t>(
          std::mismatch(given.as<Slot>(), given.as<Slot>() + given.size, back.as<Slot>()).first - given.as<Slot>());
      if (row == given.size) return;
      fail(kBadData, "{} is {} elsewhere, which would change its value {}", excerpt(name), to.name(),
           describe_value(given, row));
    }
  });
}

/// Each rank has the rows of its table from `first` up to `end`.
class ArrowSource final : public TableSource {
 public:
  ArrowSource(std::shared_ptr<const ArrowTable> table, std::uint64_t first, std::uint64_t end, const ArrowFacts& all)
      : table(std::move(table)), first(first), end(end), rows_(static_cast<double>(all.rows)) {
    for (const Member& column : all.schema.columns()) {
      const auto bytes = static_cast<double>(all.column_bytes[columns_.size()]);
      columns_.push_back({column.name, column.type, false, bytes / std::max(rows_, 1.0)});
    }
  }

  [[nodiscard]] std::string name() const override { return "Arrow data"; }
  [[nodiscard]] const std::vector<SourceColumn>& columns() const override { return columns_; }
  [[nodiscard]] double rows() const override { return rows_; }
  [[nodiscard]] OperatorPtr scan(const std::vector<std::size_t>& indices, const Exprs& /*columns*/,
                                 const Exprs& /*filters*/) const override;

  const std::shared_ptr<const ArrowTable> table;
  const std::uint64_t first;
  const std::uint64_t end;

 private:
  const double rows_;
  std::vector<SourceColumn> columns_;
};

class ArrowScan final : public Operator {
 public:
  ArrowScan(std::shared_ptr<const ArrowSource> source, const std::vector<std::size_t>& indices)
      : Operator({}, {}), source_(std::move(source)) {
    for (const std::size_t index : indices) {
      const SourceColumn& column = source_->columns()[index];
      wanted_.push_back({column.name, column.type});
      row_bytes_ += column.mean_bytes;
    }
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    const Slice& slice = slices_[static_cast<std::size_t>(partition)];
    ArrowScanner(task, wanted_).scan(*source_->table, source_->first + slice.first, source_->first + slice.end, sink);
    count_input(task, slice.end - slice.first);
  }

  [[nodiscard]] std::string pipeline() const override { return "scan " + source_->name(); }

 private:
  Layout materialize(Engine& engine, int /*multiple*/) override {
    const std::uint64_t rows = source_->end - source_->first;
    return plan_local(engine, rows, static_cast<std::uint64_t>(static_cast<double>(rows) * row_bytes_), slices_);
  }

  const std::shared_ptr<const ArrowSource> source_;
  std::vector<Member> wanted_;
  double row_bytes_ = 0;
  std::vector<Slice> slices_;
};

OperatorPtr ArrowSource::scan(const std::vector<std::size_t>& indices, const Exprs& /*columns*/,
                              const Exprs& /*filters*/) const {
  return std::make_shared<ArrowScan>(std::static_pointer_cast<const ArrowSource>(shared_from_this()), indices);
}

/// It depends on the values alone, and not on how they are laid out.
std::string fingerprint_of(Task& task, const ArrowTable& table) {
  std::vector<RunningChecksum> sums(table.columns.size());
  Arena arena(task.context.memory);
  ArrowScanner(task, table.columns).scan(table, 0, table.rows, [&](const Batch& batch) {
    for (std::size_t column = 0; column < sums.size(); ++column) {
      for (std::size_t row = 0; row < batch.rows; ++row) {
        sums[column].add(cell_at(batch.columns[column], row, kKeyCell, arena));
        if (arena.used_bytes() > kBatchBytes) arena.reset();
      }
    }
  });
  std::uint64_t all = table.rows;
  for (std::size_t column = 0; column < sums.size(); ++column)
    all = checksum(mix(all, sums[column].value()), table.columns[column].name, table.columns[column].type.name());
  return encode(all);
}

void require_same_on_all_ranks(Engine& engine, const ArrowTable& table) {
  std::string seen;
  const auto run = [&](TaskContext& context) {
    Task task{context, &engine.schemas()};
    return TaskOutput{{}, fingerprint_of(task, table)};
  };
  const auto compare = [&](const TaskReport& report) {
    if (seen.empty() || seen == report.output.result) return static_cast<void>(seen = report.output.result);
    fail(kBadUsage, "a frame in a query must be the same on every rank: for each rank's own rows, use from_local");
  };
  engine.runtime().run_stage({.name = "compare frames",
                              .tasks = engine.runtime().size(),
                              .run = run,
                              .place =
                                  [](int rank) {
                                    return Placement{rank, true};
                                  },
                              .on_report = compare,
                              .runs_when_dry = true});
}

}  // namespace

Relation local_arrow_rows(Engine& engine, std::shared_ptr<const ArrowTable> own) {
  ArrowFacts all;
  const auto combine = [](std::vector<std::string> ranks) {
    return encode(combined_facts(decode_each<ArrowFacts>(std::move(ranks))));
  };
  const auto agree = [&] {
    all = decode<ArrowFacts>(engine.runtime().coordinator().agree("the columns", encode(facts_of(own.get())), combine));
  };
  engine.runtime().run_action("from_local", 0, agree, Runtime::Action::kLookup);
  const std::uint64_t rows = own ? own->rows : 0;
  return Relation::of(std::make_shared<const ArrowSource>(std::move(own), 0, rows, all), TableFormat::kParquet);
}

Relation replicated_arrow_rows(Engine& engine, std::shared_ptr<const ArrowTable> all) {
  Runtime& runtime = engine.runtime();
  ArrowFacts facts;
  const auto agree = [&] {
    if (runtime.size() > 1) require_same_on_all_ranks(engine, *all);
    facts = decode<ArrowFacts>(
        runtime.decide("the columns", [&] { return encode(combined_facts({facts_of(all.get())})); }));
  };
  runtime.run_action("read a frame", 0, agree, Runtime::Action::kLookup);
  const auto start_of = [&](int rank) {
    return facts.rows * static_cast<std::uint64_t>(rank) / static_cast<std::uint64_t>(runtime.size());
  };
  return Relation::of(std::make_shared<const ArrowSource>(std::move(all), start_of(runtime.rank()),
                                                          start_of(runtime.rank() + 1), facts),
                      TableFormat::kParquet);
}

ArrowScanner::ArrowScanner(Task& task, std::span<const Member> wanted)
    : task_(task.context), wanted_(wanted), arena_(task.context.memory) {}

void ArrowScanner::scan(const ArrowTable& table, std::uint64_t first, std::uint64_t end, const BatchSink& sink) {
  std::vector<std::size_t> indices;
  for (const Member& column : wanted_) indices.push_back(index_named(table.columns, column.name));
  const BatchSink casting = [&](const Batch& batch) {
    task_.throw_if_cancelled();
    auto* const columns = arena_.allocate<Column>(wanted_.size());
    std::ranges::transform(batch.columns, wanted_, columns, [&](const Column& column, const Member& wanted) {
      if (*column.type == wanted.type) return column;
      const Column cast = cast_column(column, wanted.type, OnFailure::kThrow, arena_);
      refuse_rounding(column, cast, wanted.name, arena_);
      return cast;
    });
    sink({{columns, wanted_.size()}, batch.rows});
  };
  std::uint64_t start = 0;
  for (auto batch = table.batches.begin(); start < end; ++batch) {
    const auto rows = static_cast<std::uint64_t>(batch->length);
    if (first < start + rows) {
      read_arrow_batch(table.schema, table.columns, indices, *batch, first - std::min(first, start),
                       std::min(end - start, rows), arena_, casting);
    }
    start += rows;
  }
}

bool would_relabel(const DataType& from, const DataType& to) {
  if (from.id != to.id) return false;
  if (from.is_duration() && to.is_duration()) return from.annotation != to.annotation;
  const auto is_alike = [](const Member& one, const Member& other) {
    return equals_in_any_case(one.name, other.name) && !would_relabel(one.type, other.type);
  };
  return from.is_utc != to.is_utc || !std::ranges::equal(from.members(), to.members(), is_alike);
}

void require_table_columns(std::span<const Member> columns) {
  if (columns.empty() || columns.size() > kMostColumns)
    fail(kBadUsage, "the data has {} columns, and a table has from 1 to {}", columns.size(), kMostColumns);
  for (std::size_t index = 0; index < columns.size(); ++index) {
    if (index_named(columns, columns[index].name) != index)
      fail(kBadUsage, "the data has two columns called {}", excerpt(columns[index].name));
  }
}

std::optional<std::string> unmatched_column(std::span<const Member> one, std::span<const Member> other) {
  if (std::ranges::equal(one, other, {}, &Member::name, &Member::name)) return std::nullopt;
  for (const auto& [some, rest] : {std::pair(one, other), std::pair(other, one)}) {
    for (const Member& column : some) {
      if (std::ranges::count(rest, column.name, &Member::name) != 1) return column.name;
    }
  }
  return std::nullopt;
}

}  // namespace faro::detail
