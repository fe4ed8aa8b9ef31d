#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "api/shuffle.hpp"

namespace faro::detail {
namespace {

/// A loop of joins that never shuffled would nest one more sort in every task with each turn.
constexpr int kMostLocalSorts = 2;

class CoGroupNode final : public CoGroup {
 public:
  CoGroupNode(FeedPtr left, FeedPtr right, int partitions)
      : CoGroup({left->node(), right->node()}, {.arguments = static_cast<std::uint64_t>(partitions)}),
        wanted_partitions_(partitions),
        sides_{Side{std::move(left), nullptr}, Side{std::move(right), nullptr}} {}

  std::unique_ptr<RecordStream> open(Task& task, int partition, std::size_t index) const override {
    const Side& side = sides_.at(index);
    if (side.shuffle) return side.shuffle->open(task.context, partition);
    return std::make_unique<ReducedStream>(
        task.context, Reduction{nullptr, Order::kKey}, spill_codec_,
        [&](RecordSink& sorter) { write_feed(*side.feed, task, partition, sorter); });
  }

 private:
  /// A side is either shuffled, or sorted where it lies.
  struct Side {
    FeedPtr feed;
    std::unique_ptr<Shuffle> shuffle;

    [[nodiscard]] const Layout& layout() const { return shuffle ? shuffle->layout() : feed->node()->layout(); }
    [[nodiscard]] bool is_placed() const { return layout().hashed && layout().local_sorts < kMostLocalSorts; }
  };

  Layout plan(Engine& engine, int multiple) override {
    std::uint64_t size_bytes = 0;
    for (Side& side : sides_) {
      side.shuffle.reset();
      size_bytes += side.feed->node()->prepare(engine).size_bytes();
    }
    const Sizing sizing = engine.runtime().sizing();
    spill_codec_ = sizing.spill_codec(size_bytes);
    const int partitions = choose_partitions(plan_partition_count(engine.runtime(), size_bytes, multiple));
    for (Side& side : sides_) {
      if (side.is_placed() && side.layout().count() == partitions) continue;
      side.shuffle =
          std::make_unique<Shuffle>(engine, side.feed, ShuffleSpec{.partitions = partitions, .sorted = true}, 1);
    }
    Layout layout = combined_layout();
    let_go_of_shuffled_feeds(engine);
    return layout;
  }

  /// The larger side that is in place sets the count, unless that would leave partitions far too large.
  [[nodiscard]] int choose_partitions(int by_size) const {
    if (wanted_partitions_ != 0) return wanted_partitions_;
    constexpr int kTolerance = 8;
    const Side* kept = nullptr;
    for (const Side& side : sides_) {
      if (!side.is_placed() || side.layout().count() < by_size / kTolerance) continue;
      if (kept == nullptr || side.layout().size_bytes() > kept->layout().size_bytes()) kept = &side;
    }
    return kept != nullptr ? kept->layout().count() : by_size;
  }

  [[nodiscard]] Layout combined_layout() const {
    const Layout& left = sides_[0].layout();
    const Layout& right = sides_[1].layout();
    auto partitions = std::make_shared<std::vector<Partition>>(*left.partitions);
    for (int index = 0; Partition & partition : *partitions) {
      const Partition& other = right.at(index++);
      if (other.size_bytes > partition.size_bytes || partition.placement.rank == Placement::kAnyRank) {
        partition.placement = other.placement;
      }
      partition.size_bytes += other.size_bytes;
    }
    Layout layout{.partitions = std::move(partitions),
                  .records = std::max(left.records, right.records),
                  .hashed = true,
                  .schema = left.schema};
    for (const Side& side : sides_) layout.local_sorts += side.shuffle ? 0 : 1 + side.layout().local_sorts;
    return layout;
  }

  void drop_recipes() override {
    for (Side& side : sides_) {
      if (side.shuffle) side.shuffle->drop_recipe();
    }
  }

  void let_go_of_shuffled_feeds(Engine& engine) {
    std::uint64_t storage = 0;
    std::vector<NodePtr> kept;
    for (Side& side : sides_) {
      if (side.shuffle) side.feed.reset();
      if (side.feed) kept.push_back(side.feed->node());
      storage = mix(storage, side.shuffle ? static_cast<std::uint64_t>(side.shuffle->id()) : ~std::uint64_t{0});
    }
    mark_stored(engine, storage, std::move(kept));
  }

  const int wanted_partitions_;
  std::array<Side, 2> sides_;
  Codec spill_codec_ = Codec::kNone;
};

}  // namespace

std::shared_ptr<CoGroup> make_cogroup(FeedPtr left, FeedPtr right, int partitions) {
  check_partition_count(partitions);
  return std::make_shared<CoGroupNode>(std::move(left), std::move(right), partitions);
}

}  // namespace faro::detail
