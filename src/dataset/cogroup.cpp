#include <algorithm>
#include <array>
#include <optional>
#include <utility>

#include "dataset/key_filter.hpp"
#include "dataset/shuffle.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// What a hash join's table has for each record, besides its bytes.
constexpr std::uint64_t kTableBytesPerRecord = 32;
/// A broadcast table may take the first of these parts of a task's memory. Below the second, it hardly counts.
constexpr std::uint64_t kSharePerBroadcastByte = 5;
constexpr std::uint64_t kSharePerSmallTableByte = 32;
/// Each task of the large side sorts all of the small one, so its own partition must be this many times as large.
constexpr std::uint64_t kLeastBroadcastRatio = 8;
/// A task that builds a broadcast table should stream this many times as much past it.
constexpr std::uint64_t kStreamedBytesPerTableByte = 32;
/// A partition is skewed at this many times the usual size.
constexpr std::uint64_t kSkewRatio = 3;

/// What one task reads: a partition, of which one side may be cut down to some of its maps.
struct JoinPiece {
  int partition = 0;
  bool is_whole = true;
  std::size_t divided_side = 0;
  IdRange maps;
  /// How many tasks share the partition.
  std::uint64_t of = 1;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& partition& is_whole& divided_side& maps& of;
  }
};

/// Joins runs of partitions, so that `count` are left.
void coalesce(Layout& layout, int count) {
  auto partitions = std::make_shared<std::vector<Partition>>();
  for (int index = 0; index < count; ++index) {
    const IdRange run = IdRange::part_of(layout.count(), index, count);
    Partition& joined = partitions->emplace_back(layout.at(run.first));
    for (int next = run.first + 1; next < run.end; ++next) {
      joined.size_bytes += layout.at(next).size_bytes;
      joined.placement.size_bytes += layout.at(next).placement.size_bytes;
    }
  }
  layout.partitions = std::move(partitions);
}

class CoGroupNode final : public CoGroup {
 public:
  CoGroupNode(FeedPtr left, FeedPtr right, CoGroupSpec spec)
      : CoGroup({left->node(), right->node()}, {.arguments = static_cast<std::uint64_t>(spec.partitions)}),
        spec_(std::move(spec)),
        sides_{Side{std::move(left), spec_.divisible.left}, Side{std::move(right), spec_.divisible.right}} {}

  std::unique_ptr<RecordStream> open(Task& task, int task_number, std::size_t index) const override {
    const Side& side = sides_.at(index);
    const JoinPiece piece = piece_of(task_number);
    if (side.is_broadcast) return side.shuffle->open(task.context, {0, side.layout().count()});
    if (side.shuffle) {
      const bool is_divided = !piece.is_whole && piece.divided_side == index;
      return side.shuffle->open(task.context, IdRange::only(piece.partition),
                                is_divided ? std::optional(piece.maps) : std::nullopt);
    }
    return std::make_unique<ReducedStream>(
        task.context, Reduction{nullptr, Order::kKey}, spill_codec_,
        [&](RecordSink& sorter) { side.feed->write(task, piece.partition, sorter); });
  }

  [[nodiscard]] IdRange partitions_in_place(int task_number, std::size_t index) const override {
    const Side& side = sides_.at(index);
    if (side.shuffle || layout().count() == 0) return {};
    return IdRange::part_of(side.layout().count(), task_number, layout().count());
  }

  [[nodiscard]] std::size_t smaller_side(int task_number) const override {
    if (sides_[0].is_broadcast || sides_[1].is_broadcast) return sides_[0].is_broadcast ? 0 : 1;
    const JoinPiece piece = piece_of(task_number);
    const auto bytes_of = [&](std::size_t side) {
      return sides_.at(side).layout().at(piece.partition).size_bytes / (side == piece.divided_side ? piece.of : 1);
    };
    return bytes_of(0) < bytes_of(1) ? 0 : 1;
  }

  void release_before(int end_task) override {
    const bool is_cut = end_task < std::ssize(pieces_);
    const int end = is_cut ? pieces_[static_cast<std::size_t>(end_task)].partition : end_task;
    for (Side& side : sides_) {
      if (side.shuffle && (!side.is_broadcast || end == kEveryPartition)) side.shuffle->release_before(end);
    }
  }

 private:
  /// A side is either shuffled, or sorted where it lies.
  struct Side {
    FeedPtr feed;
    bool is_divisible = false;
    std::unique_ptr<Shuffle> shuffle = nullptr;
    bool is_broadcast = false;

    [[nodiscard]] const Layout& layout() const { return shuffle ? shuffle->layout() : feed->node()->layout(); }
    [[nodiscard]] bool can_stay() const { return layout().local_sorts < Layout::kMostLocalSorts; }
    [[nodiscard]] bool is_placed() const { return layout().hashed && can_stay(); }
    [[nodiscard]] std::uint64_t table_bytes() const {
      return layout().size_bytes() + kTableBytesPerRecord * layout().records;
    }
  };

  [[nodiscard]] JoinPiece piece_of(int task_number) const {
    return pieces_.empty() ? JoinPiece{task_number} : pieces_[static_cast<std::size_t>(task_number)];
  }

  Layout materialize(Engine& engine, int multiple) override {
    Runtime& runtime = engine.runtime();
    std::uint64_t size_bytes = 0;
    pieces_.clear();
    for (Side& side : sides_) {
      side = {side.feed, side.is_divisible};
      size_bytes += side.feed->node()->prepare(engine).size_bytes();
    }
    spill_codec_ = runtime.sizing().spill_codec(size_bytes);
    const int partitions = choose_partitions(plan_partition_count(runtime, size_bytes, multiple));
    const auto place = [&](std::size_t index, bool may_stay) {
      Side& side = sides_.at(index);
      if (may_stay && side.is_placed() && side.layout().count() == partitions) return;
      side.shuffle = std::make_unique<Shuffle>(
          engine, ShuffleSpec{.partitions = partitions, .sorted = !spec_.is_hash_join, .name = spec_.names.at(index)});
      const Shuffle* const other = sides_.at(1 - index).shuffle.get();
      const bool is_filtered = other != nullptr && other->layout().records < spec_.filtered_below.at(index);
      side.shuffle->run(is_filtered ? filter_by_keys(engine, side.feed, *other) : side.feed, 1);
    };

    // The smaller side goes first, since its true size may spare the other its shuffle.
    const std::size_t first = first_side(runtime);
    Side& small = sides_.at(first);
    Side& large = sides_.at(1 - first);
    const bool adapts = spec_.partitions == 0 && !runtime.config().partitions;
    place(first, !spec_.is_hash_join || !adapts ||
                     runtime.plan_number("a small side", suits_broadcast(runtime, small, large) ? 1 : 0) == 0);
    small.is_broadcast =
        spec_.has_one_key
            ? large.is_divisible
            : adapts && runtime.plan_number("a broadcast",
                                            small.shuffle && suits_broadcast(runtime, small, large) ? 1 : 0) != 0;
    if (!small.is_broadcast) place(1 - first, true);

    Layout layout = small.is_broadcast ? large.layout() : combined_layout();
    if (adapts && small.shuffle && large.shuffle) split_skewed(runtime, layout);
    if (small.is_broadcast) layout.hashed = false;
    if (small.is_broadcast && spec_.is_hash_join) coalesce(layout, count_probing_tasks(runtime, first));
    layout.schema = sides_[0].layout().schema;
    layout.local_sorts = count_local_sorts(runtime, small);
    let_go_of_shuffled_feeds(engine);
    return layout;
  }

  /// Collective. The side that might be broadcast, if either is.
  [[nodiscard]] std::size_t first_side(Runtime& runtime) const {
    if (spec_.has_one_key && !sides_[1].is_divisible) return 1;
    const std::size_t smaller = sides_[0].layout().size_bytes() < sides_[1].layout().size_bytes() ? 0 : 1;
    if (!spec_.is_hash_join) return smaller;
    // It will be shuffled in any case, but less of it if the other's keys are known by then.
    const bool waits = spec_.outnumbers_other.at(smaller) && !spec_.has_one_key &&
                       !suits_broadcast(runtime, sides_.at(smaller), sides_.at(1 - smaller));
    return runtime.plan_number("the smaller side", waits ? 1 - smaller : smaller);
  }

  /// Collective. Each task builds the broadcast table, so fewer are cheaper. But there must be enough to share out, and
  /// a task that gave more records than one partition has might spill them.
  [[nodiscard]] int count_probing_tasks(Runtime& runtime, std::size_t broadcast_side) const {
    const Side& small = sides_.at(broadcast_side);
    const Layout& whole = sides_.at(1 - broadcast_side).layout();
    const auto partitions = static_cast<std::uint64_t>(whole.count());
    const auto threads = static_cast<std::uint64_t>(runtime.cluster().total_threads());
    const double kept = std::min(1.0, spec_.yield.at(1 - broadcast_side));
    const std::uint64_t tasks =
        std::max({whole.size_bytes() / (kStreamedBytesPerTableByte * small.table_bytes() + 1), 2 * threads,
                  static_cast<std::uint64_t>(kept * static_cast<double>(partitions))});
    const bool is_pinned = std::ranges::any_of(*whole.partitions, &Placement::pinned, &Partition::placement);
    return static_cast<int>(runtime.plan_number(
        "the tasks of a broadcast", is_pinned ? partitions : std::min(round_up(tasks, threads), partitions)));
  }

  [[nodiscard]] int count_local_sorts(const Runtime& runtime, const Side& small) const {
    const bool is_light = spec_.is_hash_join && small.is_broadcast &&
                          small.table_bytes() < runtime.cluster().share_bytes() / kSharePerSmallTableByte;
    int count = 0;
    for (const Side& side : sides_) count += side.shuffle ? 0 : (is_light ? 0 : 1) + side.layout().local_sorts;
    return count;
  }

  /// The larger side that is in place sets the count, unless that would leave partitions far too large.
  [[nodiscard]] int choose_partitions(int by_size) const {
    if (spec_.has_one_key) return 1;
    if (spec_.partitions != 0) return spec_.partitions;
    constexpr int kTolerance = 8;
    const Side* kept = nullptr;
    for (const Side& side : sides_) {
      if (!side.is_placed() || side.layout().count() < by_size / kTolerance) continue;
      if (kept == nullptr || side.layout().size_bytes() > kept->layout().size_bytes()) kept = &side;
    }
    return kept != nullptr ? kept->layout().count() : by_size;
  }

  [[nodiscard]] bool suits_broadcast(const Runtime& runtime, const Side& small, const Side& large) const {
    const std::uint64_t small_bytes = small.layout().size_bytes();
    const std::uint64_t large_bytes = large.layout().size_bytes();
    const auto tasks = static_cast<std::uint64_t>(large.layout().count());
    const std::optional<std::uint64_t> set_limit = runtime.config().broadcast_bytes;
    if (!large.is_divisible || !large.can_stay() || large.is_placed() || set_limit == 0) return false;
    if (spec_.is_hash_join) {
      // Every task builds the table, which must cost less than to shuffle the large side.
      return tasks * small_bytes <= large_bytes &&
             (set_limit ? small_bytes <= *set_limit
                        : small.table_bytes() <= runtime.cluster().share_bytes() / kSharePerBroadcastByte);
    }
    const std::uint64_t limit = set_limit.value_or(kMiB);
    return small_bytes <= limit && large_bytes >= kLeastBroadcastRatio * std::max(limit, tasks * small_bytes);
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
    return {.partitions = std::move(partitions), .records = std::max(left.records, right.records), .hashed = true};
  }

  /// Collective. Gives a partition with a hot key to several tasks, by ranges of its larger side's maps.
  void split_skewed(Runtime& runtime, Layout& layout) {
    std::vector<std::uint64_t> sizes;
    for (const Partition& partition : *layout.partitions) sizes.push_back(partition.size_bytes);
    const auto middle = sizes.begin() + (std::ssize(sizes) - 1) / 2;
    std::nth_element(sizes.begin(), middle, sizes.end());
    const std::uint64_t usual_bytes = std::max(*middle, runtime.config().partition_bytes / 4);
    if (runtime.plan_number("skew", std::ranges::max(sizes) > kSkewRatio * usual_bytes ? 1 : 0) == 0) return;

    pieces_ = decode<std::vector<JoinPiece>>(
        runtime.plan("the pieces of a join", [&] { return encode(cut_pieces(runtime, usual_bytes)); }));
    auto partitions = std::make_shared<std::vector<Partition>>();
    for (int last = -1; const JoinPiece& piece : pieces_) {
      partitions->push_back({layout.at(piece.partition).size_bytes / piece.of,
                             {},
                             std::exchange(last, piece.partition) == piece.partition});
    }
    layout.hashed = std::ssize(pieces_) == layout.count();
    layout.partitions = std::move(partitions);
  }

  [[nodiscard]] std::vector<JoinPiece> cut_pieces(const Runtime& runtime, std::uint64_t usual_bytes) const {
    std::vector<JoinPiece> pieces;
    for (int partition = 0; partition < sides_[0].layout().count(); ++partition) {
      const auto bytes_of = [&](std::size_t side) { return sides_.at(side).layout().at(partition).size_bytes; };
      const std::size_t side = bytes_of(0) >= bytes_of(1) ? 0 : 1;
      if (!sides_.at(side).is_divisible || bytes_of(side) <= kSkewRatio * usual_bytes) {
        pieces.push_back({partition});
        continue;
      }
      // Every piece reads all of the other side, so it is no smaller than that.
      const std::vector<IdRange> runs = runtime.shuffles().access().tracker.split_by_maps(
          sides_.at(side).shuffle->id(), partition, std::max(usual_bytes, bytes_of(1 - side)));
      for (const IdRange& maps : runs) pieces.push_back({partition, false, side, maps, runs.size()});
    }
    return pieces;
  }

  void drop_lineages() override {
    for (Side& side : sides_) {
      if (side.shuffle) side.shuffle->drop_lineage();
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

  const CoGroupSpec spec_;
  std::array<Side, 2> sides_;
  /// Empty where each task reads the partition of its number.
  std::vector<JoinPiece> pieces_;
  Codec spill_codec_ = Codec::kNone;
};

}  // namespace

std::shared_ptr<CoGroup> make_cogroup(FeedPtr left, FeedPtr right, CoGroupSpec spec) {
  check_partition_count(spec.partitions);
  return std::make_shared<CoGroupNode>(std::move(left), std::move(right), std::move(spec));
}

}  // namespace faro::detail
