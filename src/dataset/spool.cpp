#include "dataset/spool.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <utility>

#include "dataset/estimates.hpp"
#include "net/message.hpp"
#include "shuffle/key_sampler.hpp"

namespace faro::detail {
namespace {

/// The size of computed data is only a guess until it is spooled, so the sample allows for this many partitions.
constexpr int kLeastSampledPartitions = 100;

class SamplingSink final : public RecordSink {
 public:
  SamplingSink(std::optional<KeySampler>& sampler, RecordSink& next) : sampler_(sampler), next_(next) {}

  void write(RecordBatch batch) override {
    if (sampler_) sampler_->write(batch);
    for (const RecordView& record : batch) size_bytes_ += record.size + kBytesPerRecord;
    next_.write(batch);
  }

  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

 private:
  std::optional<KeySampler>& sampler_;
  RecordSink& next_;
  std::uint64_t size_bytes_ = 0;
};

struct Spooled {
  int rank = 0;
  std::uint64_t records = 0;
  std::uint64_t size_bytes = 0;
  std::vector<KeySample> samples;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& rank& records& size_bytes& samples;
  }
};

class CacheNode final : public Exchange {
 public:
  CacheNode(FeedPtr feed, Unpin unpin, std::string name)
      : Exchange({feed->node()}, {.positions = Positions::kDense}),
        feed_(std::move(feed)),
        unpin_(unpin),
        name_(std::move(name)) {}

  std::unique_ptr<RecordStream> open(Task& task, int partition) const override {
    return spool_->open(task.context, IdRange::only(partition));
  }

  [[nodiscard]] std::uint64_t first_position(int partition) const override { return spool_->records_before(partition); }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    const Layout input = feed_->node()->prepare(engine, multiple);
    spool_.emplace(engine, name_).fill(feed_);
    feed_.reset();
    mark_stored(engine, static_cast<std::uint64_t>(spool_->id()));
    Layout layout = spool_->layout();
    if (!input.is_addressed || unpin_ == Unpin::kAlways) return layout;
    layout.partitions = input.partitions;
    layout.is_addressed = true;
    return layout;
  }

  void drop_lineages() override { spool_->drop_lineage(); }

  FeedPtr feed_;
  const Unpin unpin_;
  const std::string name_;
  std::optional<Spool> spool_;
};

}  // namespace

void Spool::fill(const FeedPtr& feed, std::vector<KeySample>* samples) {
  Runtime& runtime = files_.runtime();
  const Layout& input = feed->node()->layout();
  const Sizing sizing = runtime.sizing();
  const Codec codec = sizing.spool_codec(input.size_bytes());
  const KeySampler::Limits limits =
      sizing.sample_limits(std::max(sizing.partition_count(input.size_bytes(), 1), kLeastSampledPartitions),
                           1.0 / std::max(input.count(), 1));

  const auto spool_partition = [this, &runtime, feed, codec, limits,
                                is_sampled = samples != nullptr](TaskContext& context) {
    const int map = context.id.partition;
    SpoolWriter writer(context, runtime.shuffles().store(), {id(), map}, codec);
    std::optional<KeySampler> sampler;
    if (is_sampled) sampler.emplace(map, limits);
    SamplingSink sink(sampler, writer);
    Task task{context, &engine_.schemas()};
    feed->write(task, map, sink);

    MapStatus status = runtime.shuffles().commit(context, writer);
    Spooled spooled{runtime.rank(), context.metrics.shuffle_records_written, sink.size_bytes(), {}};
    if (sampler) spooled.samples = sampler->finish(spooled.records, static_cast<double>(spooled.size_bytes));
    return TaskOutput{std::move(status), encode(spooled)};
  };

  std::vector<Spooled> parts(static_cast<std::size_t>(input.count()));
  const auto take_report = [&](TaskReport& report) {
    Spooled& part = parts[static_cast<std::size_t>(report.id.partition)] =
        decode<Spooled>(std::move(report.output.result));
    if (samples != nullptr) std::ranges::move(std::exchange(part.samples, {}), std::back_inserter(*samples));
  };
  const Stage stage{name_, input.count(),     spool_partition, id(), placements_of(input), take_report,
                    {},    input.size_bytes()};
  parts = decode<std::vector<Spooled>>(runtime.run_stage(stage, [&] { return encode(parts); }));
  lineage_.emplace(runtime, stage);

  auto partitions = std::make_shared<std::vector<Partition>>();
  layout_ = {.partitions = partitions, .hashed = input.hashed, .schema = input.schema};
  for (const Spooled& part : parts) {
    partitions->push_back({part.size_bytes, {part.rank, false}, input.at(layout_.count()).continues_key});
    starts_.push_back(std::exchange(layout_.records, layout_.records + part.records));
  }
}

std::unique_ptr<RecordStream> Spool::open(const TaskResources& task, IdRange partitions) const {
  return files_.runtime().shuffles().read_blocks(task, {id(), partitions, IdRange::only(0)});
}

ExchangePtr make_cache(FeedPtr feed, Unpin unpin, std::string name) {
  return std::make_shared<CacheNode>(std::move(feed), unpin, std::move(name));
}

}  // namespace faro::detail
