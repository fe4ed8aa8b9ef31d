#include "dataset/shuffle.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <typeinfo>
#include <utility>

#include "base/checksum.hpp"
#include "dataset/estimates.hpp"
#include "dataset/spool.hpp"
#include "net/message.hpp"
#include "scheduler/shuffle_map_task.hpp"
#include "shuffle/partitioners.hpp"

namespace faro::detail {
namespace {

using Samples = std::vector<KeySample>;

/// Each rank keeps a Partition, and the driver a size and a queued task, for every partition.
constexpr std::size_t kPlanBytesPerPartition = 40;
/// Enough for a join's two shuffles and its output, all at once.
constexpr std::uint64_t kAmpleRoomPerByte = 4;

bool needs_bounds(Partitioning partitioning) {
  return partitioning == Partitioning::kSplitRange || partitioning == Partitioning::kWholeRange;
}

/// What a reduce task holds for so much input. A table, with its slots and combiners, is several times as large.
std::uint64_t reduced_bytes(const ShuffleSpec& spec, std::uint64_t bytes) {
  return spec.aggregator ? 3 * bytes : bytes;
}

std::unique_ptr<Partitioner> make_partitioner(Partitioning partitioning, int partitions, const RangeBounds* bounds,
                                              int map) {
  if (needs_bounds(partitioning)) return make_range_partitioner(*bounds, map);
  if (partitioning == Partitioning::kUniformRange) return make_uniform_range_partitioner(partitions);
  if (partitioning == Partitioning::kGiven || partitioning == Partitioning::kRank) return make_given_partitioner();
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
      : Exchange({feed->node()}, {.arguments = arguments_of(spec),
                                  .code = type_name(*feed),
                                  .keeps_records = !spec.unique && !spec.aggregator}),
        feed_(std::move(feed)),
        spec_(std::move(spec)) {}

  std::unique_ptr<RecordStream> open(Task& task, int partition) const override {
    return shuffle_->open(task.context, IdRange::only(partition));
  }

  void release_before(int end) override { shuffle_->release_before(end); }

 private:
  static const char* type_name(const Feed& feed) { return typeid(feed).name(); }

  static std::uint64_t arguments_of(const ShuffleSpec& spec) {
    return checksum(spec.arguments, fmt::format("{} {} {} {} {}", static_cast<int>(spec.partitioning), spec.partitions,
                                                spec.sorted, spec.unique, spec.aggregator != nullptr));
  }

  void drop_lineages() override { shuffle_->drop_lineage(); }

  Layout materialize(Engine& engine, int multiple) override {
    feed_->node()->prepare(engine);
    shuffle_.emplace(engine, spec_).run(feed_, multiple);
    feed_.reset();
    mark_stored(engine, static_cast<std::uint64_t>(shuffle_->id()));
    return shuffle_->layout();
  }

  FeedPtr feed_;
  const ShuffleSpec spec_;
  std::optional<Shuffle> shuffle_;
};

}  // namespace

Shuffle::Shuffle(Engine& engine, ShuffleSpec spec)
    : engine_(engine),
      spec_(std::move(spec)),
      files_(engine.runtime()),
      memory_(engine.runtime().pool(), "the list of partitions") {}

void Shuffle::run(const FeedPtr& feed, int multiple) {
  Runtime& runtime = files_.runtime();
  std::optional<Spool> spool;
  ShufflePlan planned = plan(measure(feed, multiple, spool), multiple);

  memory_.resize(kPlanBytesPerPartition * static_cast<std::size_t>(planned.partitions));
  bounds_ = std::make_unique<RangeBounds>(std::move(planned.bounds));
  handle_ = runtime.shuffles().register_shuffle(
      {.id = id(),
       .maps = feed->node()->layout().count(),
       .partitions = planned.partitions,
       .make_partitioner = std::bind_front(make_partitioner, spec_.partitioning, planned.partitions, bounds_.get()),
       .reduction = reduction_of(spec_),
       .codec = planned.codec,
       .spill_codec = planned.spill_codec,
       .is_local = runtime.cluster().hosts == 1});
  runtime.observer().shuffle_planned(handle_);

  run_map_stage(feed, spool ? &*spool : nullptr);
  spool.reset();
  is_room_short_ = layout_.size_bytes() > runtime.cluster().scratch_free_bytes / kAmpleRoomPerByte;
  merge_small_files();
  if (spec_.partitions == 0) coalesce(multiple);
}

/// Finds the feed's size, and a sample of its keys if ranges need one. Where only all of the records can give a fair
/// sample, they go to `spool` on the way, so that they are computed once.
KeyProbe Shuffle::measure(const FeedPtr& feed, int multiple, std::optional<Spool>& spool) {
  Runtime& runtime = files_.runtime();
  const Node& node = *feed->node();
  KeyProbe input{{}, node.layout().size_bytes()};
  if (!needs_bounds(spec_.partitioning)) return input;

  // A checkpoint knows shuffles by their numbers, so a spool takes its number whether it is filled or not.
  const bool is_sampled_source = node.is_source() && node.traits().can_probe;
  if (!is_sampled_source) spool.emplace(engine_);
  if (!node.traits().can_probe) {
    spool->fill(feed, &input.samples);
    input.size_bytes = spool->layout().size_bytes();
    return input;
  }
  spool.reset();

  const int partitions = spec_.partitions != 0
                             ? spec_.partitions
                             : runtime.sizing().partition_count(reduced_bytes(spec_, input.size_bytes), multiple);
  if (runtime.config().dry_run || (partitions == 1 && is_sampled_source)) return input;
  KeyProbe probed = probe_keys(engine_, *feed, partitions);
  if (is_sampled_source) probed.size_bytes = input.size_bytes;
  return probed;
}

ShufflePlan Shuffle::plan(KeyProbe input, int multiple) const {
  Runtime& runtime = files_.runtime();
  ShufflePlan planned{.partitions = spec_.partitions,
                      .codec = runtime.sizing().shuffle_codec(input.size_bytes),
                      .spill_codec = runtime.sizing().spill_codec(input.size_bytes)};
  if (planned.partitions == 0)
    planned.partitions = plan_partition_count(runtime, reduced_bytes(spec_, input.size_bytes), multiple);
  if (needs_bounds(spec_.partitioning)) {
    const EqualKeys equal_keys =
        spec_.partitioning == Partitioning::kSplitRange ? EqualKeys::kMayBeSplit : EqualKeys::kStayTogether;
    planned.bounds = decode<Samples>(runtime.plan("the range bounds", [&] {
      return encode(choose_bounds(std::move(input.samples), planned.partitions, equal_keys));
    }));
  }
  return planned;
}

void Shuffle::run_map_stage(const FeedPtr& feed, const Spool* spool) {
  Runtime& runtime = files_.runtime();
  const Layout& input = feed->node()->layout();
  const auto compute = [this, feed](TaskContext& context, RecordSink& writer) {
    Task task{context, &engine_.schemas()};
    feed->write(task, context.id.partition, writer);
  };
  // It computes the feed even where there is a spool, so that the spool need not be kept.
  const Stage from_feed{.name = spec_.name,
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
    return encode(
        std::pair(records, runtime.shuffles().access().tracker.partition_bytes(id(), handle_.dependency.partitions)));
  }));
  lineage_.emplace(runtime, from_feed);

  auto outputs = std::make_shared<std::vector<Partition>>();
  outputs->reserve(sizes.size());
  const std::vector<KeySample>& bounds = bounds_->bounds();
  for (std::size_t index = 0; index < sizes.size(); ++index) {
    outputs->push_back({.size_bytes = sizes[index],
                        .placement = spec_.partitioning == Partitioning::kRank
                                         ? Placement{static_cast<int>(index), true}
                                         : Placement{},
                        .continues_key = index != 0 && index <= bounds.size() && splits_key(bounds[index - 1])});
  }
  layout_ = {.partitions = std::move(outputs),
             .records = records,
             .hashed = spec_.partitioning == Partitioning::kHash,
             .schema = input.schema,
             .is_addressed = spec_.partitioning == Partitioning::kRank};
}

/// Where reducers would make many small reads, each rank first merges its files, as Riffle does.
void Shuffle::merge_small_files() const {
  Runtime& runtime = files_.runtime();
  const std::uint64_t read_bytes =
      runtime.sizing().merged_read_bytes(layout_.size_bytes(), handle_.dependency.maps, layout_.count());
  if (read_bytes == 0 || runtime.has_checkpoint()) return;
  const auto merge = [&](TaskContext& task) {
    runtime.shuffles().store().merge_files(task, id(), read_bytes);
    return TaskOutput{};
  };
  runtime.run_stage({.name = "merge", .tasks = runtime.size(), .run = merge, .place = [](int rank) {
                       return Placement{rank, true};
                     }});
}

/// Combining or a filter may have left far less than was planned for. Partitions are merged in equal groups, so the
/// result is still hash-partitioned.
void Shuffle::coalesce(int multiple) {
  const int wanted = plan_partition_count(
      files_.runtime(), reduced_bytes(spec_, layout_.size_bytes() + layout_.records * kBytesPerRecord), multiple);
  const int written = layout_.count();
  coalesced_ = std::max(written / wanted, 1);
  while (coalesced_ > 1 && written % (coalesced_ * multiple) != 0) --coalesced_;

  auto partitions = std::make_shared<std::vector<Partition>>();
  for (int partition = 0; partition < written; ++partition) {
    if (partition % coalesced_ == 0) partitions->push_back({.continues_key = layout_.at(partition).continues_key});
    partitions->back().size_bytes += layout_.at(partition).size_bytes;
  }
  layout_.partitions = std::move(partitions);
}

std::unique_ptr<RecordStream> Shuffle::open(const TaskResources& task, IdRange partitions,
                                            std::optional<IdRange> maps) const {
  if (is_spent_) fail(kBadUsage, "the dataset needs a shuffle that a write with is_last_use has given up");
  return files_.runtime().shuffles().get_reader(task, handle_,
                                                {partitions.first * coalesced_, partitions.end * coalesced_}, maps);
}

void Shuffle::release_before(int end) {
  MapOutputStore& store = files_.runtime().shuffles().store();
  if (end != Node::kEveryPartition) return store.remove_partitions_before(id(), end * coalesced_, is_room_short_);
  is_spent_ = true;
  store.remove(id(), kAllMaps);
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
