// The loops that a job spends its time in, each over a partition's worth of records.

#include <benchmark/benchmark.h>

#include <array>
#include <functional>
#include <random>
#include <string>
#include <vector>

#include "aggregate/external_append_only_map.hpp"
#include "formats/text/plain_fields.hpp"
#include "formats/text/record_cutter.hpp"
#include "shuffle/partitioners.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kRecords = 160 * kBatchRecords * 4;
constexpr std::size_t kRecordBytes = 100;
constexpr int kPartitions = 128;

/// Records that are all key, with `key_of(random)` at their start.
class Records {
 public:
  explicit Records(const std::function<std::string(std::mt19937_64&)>& key_of, std::size_t record_bytes = kRecordBytes)
      : bytes_(kRecords * record_bytes + kRecordPadding, ' ') {
    std::mt19937_64 random(1);
    const auto size = static_cast<std::uint32_t>(record_bytes);
    for (std::size_t index = 0; index < kRecords; ++index) {
      char* const data = &bytes_[index * record_bytes];
      key_of(random).copy(data, record_bytes);
      views_.push_back({data, size, size, 0, size});
    }
  }

  /// Each batch is a copy, since its taker may change it.
  void for_each_batch(const std::function<void(RecordBatch)>& take) const {
    std::array<RecordView, kBatchRecords> batch{};
    for (std::size_t first = 0; first < kRecords; first += kBatchRecords) {
      std::copy_n(&views_[first], kBatchRecords, batch.begin());
      take(batch);
    }
  }

 private:
  std::string bytes_;
  std::vector<RecordView> views_;
};

/// The argument is how many bytes all keys start with.
Records random_records(const benchmark::State& state) {
  const std::string prefix(static_cast<std::size_t>(state.range()), 'p');
  return Records([&](std::mt19937_64& random) { return prefix + std::to_string(random()); });
}

void time_each_record(benchmark::State& state, const std::function<void()>& pass) {
  while (state.KeepRunningBatch(kRecords)) pass();
}

void run_sorter(benchmark::State& state, const Records& records, const ExternalSorter::Options& options,
                std::size_t records_in_spill = kRecords + 1, const Aggregator* aggregator = nullptr) {
  Scratch scratch(posix_file_system(), {}, false);
  MemoryPool pool(256 * kMiB, 1, 256 * kMiB);
  TaskMemory memory(pool);
  Metrics metrics;
  const std::atomic<bool> cancelled = false;
  const TaskResources task{memory, scratch, metrics, {10000, 64, records_in_spill}, cancelled};
  time_each_record(state, [&] {
    const std::unique_ptr<ExternalSorter> sorter = make_sorter(task, aggregator, options);
    records.for_each_batch([&](RecordBatch batch) { sorter->write(batch); });
    for_each_record(*sorter->read(), [](const RecordView& record) { benchmark::DoNotOptimize(record.data); });
  });
}

void sort_in_memory(benchmark::State& state) { run_sorter(state, random_records(state), {.order = Order::kKey}); }

void spill_and_merge(benchmark::State& state) {
  run_sorter(state, random_records(state), {.order = Order::kKey}, kRecords / 32);
}

class CountAggregator final : public Aggregator {
 public:
  [[nodiscard]] std::size_t combiner_size() const override { return sizeof(long); }
  void create_combiner(char* count, std::string_view) const override { store(count, 1L); }
  void merge_value(char* count, std::string_view) const override { store(count, load<long>(count) + 1); }
  void merge_combiners(char* count, const char* other) const override {
    store(count, load<long>(count) + load<long>(other));
  }
};

/// The argument is the number of keys.
void combine(benchmark::State& state) {
  const auto keys = static_cast<std::uint64_t>(state.range());
  const CountAggregator counter;
  run_sorter(state, Records([=](std::mt19937_64& random) { return std::to_string(random() % keys); }, 8), {},
             kRecords + 1, &counter);
}

void partition_by_hash(benchmark::State& state) {
  const Records records = random_records(state);
  const std::unique_ptr<Partitioner> partitioner = make_hash_partitioner(kPartitions);
  time_each_record(state, [&] { records.for_each_batch([&](RecordBatch batch) { partitioner->assign(batch); }); });
}

void partition_by_range(benchmark::State& state) {
  const Records records = random_records(state);
  std::vector<KeySample> samples;
  records.for_each_batch([&](RecordBatch batch) { samples.push_back({std::string(batch.front().key()), {}, 1}); });
  const RangeBounds bounds(choose_bounds(std::move(samples), kPartitions, EqualKeys::kMayBeSplit));
  time_each_record(state, [&] { records.for_each_batch([&](RecordBatch batch) { bounds.assign(batch, {}); }); });
}

/// The argument is the longest line.
void find_line_ends(benchmark::State& state) {
  const auto longest = static_cast<std::size_t>(state.range());
  std::mt19937_64 random(1);
  std::string text;
  for (std::size_t line = 0; line < kRecords; ++line) text.append(random() % longest, 'x').push_back('\n');
  const Format format = Format::lines();
  std::array<RawRecord, kBatchRecords> lines{};
  time_each_record(state, [&] {
    for (std::string_view rest = text; !rest.empty(); benchmark::DoNotOptimize(lines)) {
      rest.remove_prefix(cut_records(format, {rest, 0, rest.size(), true}, lines).used_bytes);
    }
  });
}

void split_fields(benchmark::State& state) {
  const Records records(
      [](std::mt19937_64& random) { return fmt::format("{}\t{}\t1", random() >> 32, random() % 9999); }, 32);
  const Schema schema(Format::table());
  PlainFields fields;
  const auto split = [&](RecordBatch batch) {
    for (const RecordView& record : batch) {
      split_plain_fields(schema, record.bytes(), fields);
      benchmark::DoNotOptimize(fields);
    }
  };
  time_each_record(state, [&] { records.for_each_batch(split); });
}

BENCHMARK(sort_in_memory)->Arg(0)->Arg(60);
BENCHMARK(spill_and_merge)->Arg(0)->Arg(60);
BENCHMARK(combine)->Arg(1000)->Arg(100000);
BENCHMARK(partition_by_hash)->Arg(0);
BENCHMARK(partition_by_range)->Arg(0)->Arg(60);
BENCHMARK(find_line_ends)->Arg(20)->Arg(200);
BENCHMARK(split_fields);

}  // namespace
}  // namespace faro::detail

BENCHMARK_MAIN();
