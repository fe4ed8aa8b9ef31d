#include "api/shuffle.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <typeinfo>
#include <utility>

#include "api/batching_writer.hpp"
#include "api/estimates.hpp"
#include "api/spool.hpp"
#include "base/checksum.hpp"
#include "net/message.hpp"
#include "scheduler/dry_run.hpp"
#include "scheduler/shuffle_map_task.hpp"
#include "shuffle/band_cache.hpp"
#include "shuffle/partitioners.hpp"

namespace faro::detail {
namespace {

using Samples = std::vector<KeySample>;

/// Each rank keeps a Partition, and the driver a size and a queued task, for every partition.
constexpr std::size_t kPlanBytesPerPartition = 32;

/// Every map output is cut at each step, which must free enough to be worth the calls.
constexpr std::uint64_t kMostReleaseSteps = 32;
constexpr std::uint64_t kLeastReleasedBytes = 512 * kKiB;
/// Enough for a join's two shuffles and its output, all at once.
constexpr std::uint64_t kAmpleRoomPerByte = 4;

bool needs_bounds(Placing placing) { return placing == Placing::kSplitRange || placing == Placing::kWholeRange; }

/// What a reduce task holds for so much input. A table, with its slots and combiners, is several times as large.
std::uint64_t reduced_bytes(const ShuffleSpec& spec, std::uint64_t bytes) {
  return spec.aggregator ? 3 * bytes : bytes;
}

/// Runs a stage that reads a few records of each partition. Only the driver gets the samples.
Samples probe(Engine& engine, const Feed& feed, int partitions) {
  const Layout& input = feed.node()->layout();
  const std::uint64_t input_bytes = std::max<std::uint64_t>(input.size_bytes(), 1);
  const Sizing sizing = engine.runtime().sizing();
  const auto probe_partition = [&](TaskContext& context) {
    const int map = context.id.partition;
    const auto size_bytes = static_cast<double>(input.at(map).size_bytes);
    const KeySampler::Limits limits =
        sizing.probe_limits(input_bytes, partitions, size_bytes / static_cast<double>(input_bytes));
    KeySampler sampler(map, limits);
    BatchingWriter out(context.memory, sampler);
    Task task{context, &engine.schemas()};
    const std::uint64_t records = feed.probe(task, map, std::max<std::size_t>(limits.samples, 1), out);
    out.flush();
    return TaskOutput{{}, encode(sampler.finish(records, size_bytes))};
  };
  Samples samples;
  const auto take_report = [&](TaskReport& report) {
    std::ranges::move(decode<Samples>(std::move(report.output.result)), std::back_inserter(samples));
  };
  engine.runtime().run_stage({"sample", input.count(), probe_partition, {}, placements_of(input), take_report});
  return samples;
}

std::unique_ptr<Partitioner> make_partitioner(Placing placing, int partitions, const RangeBounds* bounds, int map) {
  if (needs_bounds(placing)) return make_range_partitioner(*bounds, map);
  if (placing == Placing::kUniformRange) return make_uniform_range_partitioner(partitions);
  if (placing == Placing::kGiven) return make_given_partitioner();
  return make_hash_partitioner(partitions);
}

class KeyOnlyAggregator final : public Aggregator {
 public:
  [[nodiscard]] std::size_t combiner_size() const override { return 0; }
  void create_combiner(char* /*combiner*/, std::string_view /*value*/) const override {}
  void merge_value(char* /*combiner*/, std::string_view /*value*/) const override {}
  void merge_combiners(char* /*combiner*/, const char* /*other*/) const override {}
};

class ShuffleNode final : public Exchange {
 public:
  ShuffleNode(FeedPtr feed, ShuffleSpec spec)
      : Exchange({feed->node()}, {.arguments = arguments_of(spec), .code = type_name(*feed)}),
        feed_(std::move(feed)),
        spec_(std::move(spec)) {}

  std::unique_ptr<RecordStream> open(Task& task, int partition) const override {
    return shuffle_->open(task.context, IdRange::only(partition));
  }

  void release_from(int first) override { shuffle_->release_from(first); }

 private:
  static const char* type_name(const Feed& feed) { return typeid(feed).name(); }

  static std::uint64_t arguments_of(const ShuffleSpec& spec) {
    return checksum(spec.arguments, fmt::format("{} {} {} {} {}", static_cast<int>(spec.placing), spec.partitions,
                                                spec.sorted, spec.unique, spec.aggregator != nullptr));
  }

  void drop_recipes() override { shuffle_->drop_recipe(); }

  Layout plan(Engine& engine, int multiple) override {
    feed_->node()->prepare(engine);
    shuffle_.emplace(engine, feed_, spec_, multiple);
    feed_.reset();
    mark_stored(engine, static_cast<std::uint64_t>(shuffle_->id()));
    return shuffle_->layout();
  }

  FeedPtr feed_;
  const ShuffleSpec spec_;
  std::optional<Shuffle> shuffle_;
};

}  // namespace

Shuffle::Shuffle(Engine& engine, const FeedPtr& feed, const ShuffleSpec& spec, int multiple)
    : files_(engine.runtime()), memory_(engine.runtime().pool(), "the list of partitions") {
  Runtime& runtime = engine.runtime();
  const Sizing sizing = runtime.sizing();

  // Sampling computed data would run the caller's steps twice, so it is kept in scratch and sampled on the way.
  Samples samples;
  std::optional<Spool> spool;
  if (needs_bounds(spec.placing) && !feed->node()->traits().can_probe) spool.emplace(engine, feed, &samples);
  const Layout& input = spool ? spool->layout() : feed->node()->layout();
  const std::uint64_t input_bytes = input.size_bytes();
  const int partitions = spec.partitions != 0
                             ? spec.partitions
                             : plan_partition_count(runtime, reduced_bytes(spec, input_bytes), multiple);
  memory_.resize(kPlanBytesPerPartition * static_cast<std::size_t>(partitions));

  if (needs_bounds(spec.placing)) {
    if (!spool && partitions > 1 && !runtime.config().dry_run) samples = probe(engine, *feed, partitions);
    const EqualKeys equal_keys =
        spec.placing == Placing::kSplitRange ? EqualKeys::kMayBeSplit : EqualKeys::kStayTogether;
    bounds_ = std::make_unique<RangeBounds>(decode<Samples>(runtime.plan(
        "the range bounds", [&] { return encode(choose_bounds(std::move(samples), partitions, equal_keys)); })));
  }
  handle_ = runtime.shuffles().register_shuffle(
      {.id = id(),
       .maps = input.count(),
       .partitions = partitions,
       .make_partitioner = std::bind_front(make_partitioner, spec.placing, partitions, bounds_.get()),
       .reduction = {spec.aggregator, spec.sorted ? Order::kKey : Order::kArrival, spec.unique},
       .codec = sizing.shuffle_codec(input_bytes),
       .spill_codec = sizing.spill_codec(input_bytes),
       .is_local = runtime.cluster().hosts == 1});
  if (DryRun* const dry_run = runtime.dry_run()) dry_run->note_shuffle(handle_);

  run_map_stage(engine, feed, spool ? &*spool : nullptr);
  layout_.hashed = spec.placing == Placing::kHash;
  if (spec.partitions == 0)
    coalesce(plan_partition_count(
                 runtime, reduced_bytes(spec, layout_.size_bytes() + layout_.records * kBytesPerRecord), multiple),
             multiple);
  plan_bands();
  const std::uint64_t output_bytes = layout_.size_bytes() / static_cast<std::uint64_t>(std::max(input.count(), 1));
  const auto steps = std::clamp<std::uint64_t>(output_bytes / kLeastReleasedBytes, 1, kMostReleaseSteps);
  is_room_short_ =
      std::max(input_bytes, layout_.size_bytes()) > runtime.cluster().scratch_free_bytes / kAmpleRoomPerByte;
  cutter_.emplace(runtime.shuffles().store().resolver, id(), layout_.count() * coalesced_,
                  std::max(layout_.count() / static_cast<int>(steps), 1) * coalesced_);
}

/// Combining or a filter may have left far less than was planned for. Every run of partitions is as long as every
/// other, so that a key is still where its hash puts it among fewer partitions.
void Shuffle::coalesce(int wanted, int multiple) {
  const int written = layout_.count();
  coalesced_ = std::max(written / wanted, 1);
  while (coalesced_ > 1 && written % (coalesced_ * multiple) != 0) --coalesced_;
  auto partitions = std::make_shared<std::vector<Partition>>(static_cast<std::size_t>(written / coalesced_));
  for (int partition = 0; partition < written; ++partition) {
    (*partitions)[static_cast<std::size_t>(partition / coalesced_)].size_bytes += layout_.at(partition).size_bytes;
  }
  layout_.partitions = std::move(partitions);
}

/// Deals the partitions to the ranks in rows, so that a task can fetch for those that follow it.
void Shuffle::plan_bands() {
  Runtime& runtime = files_.runtime();
  const int rows = runtime.sizing().row_count(layout_.size_bytes(), handle_.dependency.maps, layout_.count());
  if (rows == 0) return;
  // A rank that has no room for bands still deals in rows, since all must agree on the layout.
  has_bands_ = runtime.shuffles().store().bands.add_shuffle(id());
  auto partitions = std::make_shared<std::vector<Partition>>(*layout_.partitions);
  for (std::int64_t index = 0; Partition & partition : *partitions) {
    partition.placement.rank = static_cast<int>(index++ * rows / layout_.count()) % runtime.size();
  }
  layout_.partitions = std::move(partitions);
}

/// The partition, and as many of its neighbours as should fit in a band.
IdRange Shuffle::band_from(int partition, int neighbours) const {
  const std::uint64_t room = files_.runtime().shuffles().store().bands.band_bytes();
  const std::uint64_t overhead_bytes = Band::kBytesPerBlock * static_cast<std::uint64_t>(handle_.dependency.maps);
  const int goal = std::clamp(partition + neighbours, 0, layout_.count() - 1);
  int last = partition;
  for (std::uint64_t bytes = layout_.at(last).size_bytes + overhead_bytes; last != goal;) {
    const int next = last < goal ? last + 1 : last - 1;
    bytes += layout_.at(next).size_bytes + overhead_bytes;
    if (bytes > room) break;
    last = next;
  }
  return {std::min(partition, last), std::max(partition, last) + 1};
}

void Shuffle::run_map_stage(Engine& engine, const FeedPtr& feed, const Spool* spool) {
  Runtime& runtime = engine.runtime();
  const Layout& input = feed->node()->layout();
  const int partitions = handle_.dependency.partitions;
  const auto compute = [&engine, feed](TaskContext& context, RecordSink& writer) {
    Task task{context, &engine.schemas()};
    write_feed(*feed, task, context.id.partition, writer);
  };
  // It computes the feed even where there is a spool, so that the spool need not be kept.
  const Stage from_feed{.name = "map",
                        .tasks = input.count(),
                        .run = ShuffleMapTask{runtime.shuffles(), handle_, compute},
                        .shuffle = id(),
                        .place = placements_of(input),
                        .written_bytes = input.size_bytes()};
  Stage stage = from_feed;
  if (spool != nullptr) {
    const auto copy = [spool](TaskContext& context, RecordSink& writer) {
      copy_records(*spool->open(context, IdRange::only(context.id.partition)), writer);
    };
    stage.run = ShuffleMapTask{runtime.shuffles(), handle_, copy};
    stage.place = placements_of(spool->layout());
  }
  std::uint64_t records = 0;
  stage.on_report = [&](const TaskReport& report) { records += report.metrics.shuffle_records_written; };

  std::vector<std::uint64_t> sizes;
  std::tie(records, sizes) = decode<std::pair<std::uint64_t, std::vector<std::uint64_t>>>(runtime.run_stage(stage, [&] {
    return encode(std::pair(records, runtime.shuffles().store().tracker.partition_bytes(id(), partitions)));
  }));

  recipe_.emplace(runtime, from_feed);

  auto outputs = std::make_shared<std::vector<Partition>>();
  outputs->reserve(sizes.size());
  for (const std::uint64_t size_bytes : sizes) outputs->push_back({size_bytes, {}});
  layout_ = {.partitions = std::move(outputs), .records = records, .schema = input.schema};
}

std::unique_ptr<RecordStream> Shuffle::open(const TaskResources& task, IdRange partitions,
                                            std::optional<IdRange> maps) const {
  if (is_spent_) fail(kBadUsage, "the dataset needs a shuffle that a write with is_last_use has given up");
  const auto as_written = [this](IdRange range) { return IdRange{range.first * coalesced_, range.end * coalesced_}; };
  std::optional<IdRange> band;
  if (has_bands_ && partitions.size() == 1) band = as_written(band_from(partitions.first, task.neighbours));
  return files_.runtime().shuffles().get_reader(task, handle_, as_written(partitions), maps, band);
}

void Shuffle::release_from(int first) {
  if (first != 0) {
    cutter_->keep(first * coalesced_);
    if (is_room_short_) cutter_->wait();
    return;
  }
  is_spent_ = true;
  cutter_->wait();
  files_.runtime().shuffles().store().resolver.remove(id(), {0, handle_.dependency.maps});
}

ExchangePtr make_shuffle(FeedPtr feed, ShuffleSpec spec) {
  check_partition_count(spec.partitions);
  return std::make_shared<ShuffleNode>(std::move(feed), std::move(spec));
}

int plan_partition_count(Runtime& runtime, std::uint64_t shuffle_bytes, int multiple) {
  const auto count = static_cast<std::uint64_t>(runtime.sizing().partition_count(shuffle_bytes, multiple));
  return static_cast<int>(runtime.plan_number("the number of partitions", count));
}

void check_partition_count(int partitions) {
  if (partitions < 0 || partitions > kMaxPartitions)
    fail(kBadUsage, "bad argument: {} partitions; the most is {}", partitions, kMaxPartitions);
}

std::shared_ptr<const Aggregator> key_only_aggregator() { return std::make_shared<KeyOnlyAggregator>(); }

}  // namespace faro::detail
