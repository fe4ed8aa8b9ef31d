#include "table/batch_output.hpp"

#include <cmath>
#include <numeric>

#include "dataset/engine.hpp"
#include "formats/compression/encoder.hpp"
#include "io/partition_names.hpp"
#include "net/message.hpp"
#include "table/operators/stored_rows.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

constexpr std::uint64_t kEveryRow = std::uint64_t{1} << 62;

/// Starts a part whenever a row belongs in another directory, or the part is full. For one task.
class PartCutter {
 public:
  PartCutter(TaskMemory& memory, std::span<const std::string> keys, std::uint64_t part_rows, StartPart start_part)
      : keys_(keys), part_rows_(part_rows), start_part_(std::move(start_part)), arena_(memory), values_(keys.size()) {}

  void write(const Batch& batch, const BatchSink& sink) {
    const std::span<const Column> keys = batch.columns.last(keys_.size());
    const Batch printed{batch.columns.first(batch.columns.size() - keys.size()), batch.rows};
    for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
      if (room_ == 0 || !belongs(keys, first)) start_part(keys, first);
      for (end = first + 1; end < batch.rows && end - first < room_ && belongs(keys, end);) ++end;
      room_ -= end - first;
      arena_.reset();
      sink(end - first == batch.rows ? printed : take(printed, row_range(first, end - first, arena_), arena_));
    }
  }

 private:
  static std::optional<std::string_view> value_at(const Column& key, std::size_t row) {
    return key.is_valid(row) ? std::optional(key.as<std::string_view>()[row]) : std::nullopt;
  }

  [[nodiscard]] bool belongs(std::span<const Column> keys, std::size_t row) const {
    return std::ranges::equal(keys, values_,
                              [row](const Column& key, const auto& value) { return value_at(key, row) == value; });
  }

  void start_part(std::span<const Column> keys, std::size_t row) {
    std::string directory;
    for (std::size_t key = 0; key < keys.size(); ++key) {
      directory += (key != 0 ? "/" : "") + partition_name(keys_[key], value_at(keys[key], row));
      values_[key] = value_at(keys[key], row);
    }
    start_part_(directory);
    room_ = part_rows_;
  }

  const std::span<const std::string> keys_;
  const std::uint64_t part_rows_;
  const StartPart start_part_;
  Arena arena_;
  /// Of the open part.
  std::vector<std::optional<std::string>> values_;
  std::uint64_t room_ = 0;
};

/// One write. Parts of a given size need the rows' numbers, so those rows are stored first.
class BatchOutput {
 public:
  BatchOutput(Engine& engine, const Plan& plan, const TableWriteOptions& options, const BatchPrinter& printer)
      : engine_(engine), options_(options), printer_(printer), plan_(optimize(plan)), root_(make_operator(plan_)) {
    if (options.part_rows != 0) part_rows_ = std::min(options.part_rows, kEveryRow);
    if (options.part_bytes != 0 || (options.part_rows != 0 && options.partition_by.empty())) store();
  }

  void write(const std::string& path) {
    const auto write_partition = [this](Task& task, int partition, std::string_view terminator, ByteWriter& out,
                                        const StartPart& start_part) {
      const BatchSource source{[&](const BatchSink& sink, const BatchSource::EndPart& end_part) {
        if (!options_.lays_out_parts()) return root_->compute(task, partition, sink);
        cut(task, partition, sink, [&](std::string_view directory) {
          end_part();
          start_part(directory);
        });
      }};
      return printer_.print(task, source, terminator, out);
    };
    PartitionWriter writer{write_partition, printer_.is_like_source, printer_.make_envelope, options_.lays_out_parts()};
    if (options_.part_bytes != 0) writer.prepare = [this] { choose_part_rows(); };
    detail::write(engine_, {root_, [this] { return store(); }}, path, options_, writer);
  }

 private:
  NodePtr store() { return root_ = stored_ = std::make_shared<StoredRows>(root_, plan_->columns); }

  void cut(Task& task, int partition, const BatchSink& sink, const StartPart& start_part) const {
    PartCutter cutter(task.context.memory, options_.partition_by, part_rows_, start_part);
    const BatchSink cutting = [&](const Batch& batch) { cutter.write(batch, sink); };
    if (!options_.partition_by.empty()) return root_->compute(task, partition, cutting);
    // An empty result still has a part, which shows its columns.
    if (stored_->count() == 0 && partition == 0) start_part("");
    // A task writes the parts that start in its partition.
    const auto start_from = [&](int next) { return round_up(stored_->first_number(next), part_rows_); };
    stored_->read(task, partition, start_from(partition), start_from(partition + 1), cutting);
  }

  /// The size that some rows have in a file.
  [[nodiscard]] std::uint64_t size_of(Task& task, std::uint64_t first, std::uint64_t end) const {
    const std::unique_ptr<Encoder> encoder = make_encoder(task.context.memory, options_.compression);
    std::uint64_t size = 0;
    BufferedWriter out(task.context, encoder->piece_bytes(),
                       [&](std::string_view piece) { size += encoder->encode(piece).size(); });
    const BatchSource source{[&](const BatchSink& sink, const BatchSource::EndPart&) {
      stored_->read(task, 0, first, end, [&](const Batch& batch) {
        sink({batch.columns.first(batch.columns.size() - options_.partition_by.size()), batch.rows});
      });
    }};
    printer_.print(task, source, "\n", out);
    out.flush();
    return size;
  }

  /// Encodes a few runs of rows, at places that depend on nothing but their count.
  void choose_part_rows() {
    constexpr std::uint64_t kTrials = 4;
    constexpr std::uint64_t kMostTrialRows = 20'000;
    const std::uint64_t count = stored_->prepare(engine_).records;
    if (count == 0) return;
    const std::uint64_t trials = std::min(kTrials, divide_up(count, kMostTrialRows));
    const std::uint64_t trial_rows = std::min(count / trials, kMostTrialRows);
    std::vector<std::uint64_t> sizes(trials);
    const auto run = [&](TaskContext& context) {
      Task task{context, &engine_.schemas()};
      const std::uint64_t first = count / trials * static_cast<std::uint64_t>(context.id.partition);
      return TaskOutput{{}, encode(size_of(task, first, first + trial_rows))};
    };
    const auto keep = [&](const TaskReport& report) {
      sizes[static_cast<std::size_t>(report.id.partition)] = decode<std::uint64_t>(report.output.result);
    };
    const auto conclude = [&] {
      const auto bytes = static_cast<double>(std::accumulate(sizes.begin(), sizes.end(), std::uint64_t{1}));
      const double share = static_cast<double>(count) / static_cast<double>(trials * trial_rows);
      const double parts = std::ceil(bytes * share / static_cast<double>(options_.part_bytes));
      return encode(divide_up(count, static_cast<std::uint64_t>(parts)));
    };
    Runtime& runtime = engine_.runtime();
    const Stage stage{.name = "measure rows", .tasks = static_cast<int>(trials), .run = run, .on_report = keep};
    part_rows_ = runtime.plan_number("the rows of a part", decode<std::uint64_t>(runtime.run_stage(stage, conclude)));
  }

  Engine& engine_;
  const TableWriteOptions& options_;
  const BatchPrinter& printer_;
  const Plan plan_;
  OperatorPtr root_;
  std::shared_ptr<StoredRows> stored_;
  std::uint64_t part_rows_ = kEveryRow;
};

}  // namespace

void write_batches(Engine& engine, const Plan& plan, const std::string& path, const TableWriteOptions& options,
                   const BatchPrinter& printer) {
  if (options.lays_out_parts() && !path.ends_with('/'))
    fail(kBadUsage, "--partition-by, --part-rows and --part-size need a directory: end the output's name with /");
  if ((options.lays_out_parts() && options.parts != 0) || (options.part_rows != 0 && options.part_bytes != 0))
    fail(kBadUsage, "--parts, --part-rows and --part-size exclude one another, and --parts excludes --partition-by");
  BatchOutput(engine, plan, options, printer).write(path);
}

}  // namespace faro::detail
