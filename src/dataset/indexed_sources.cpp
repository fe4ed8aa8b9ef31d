#include <algorithm>
#include <utility>

#include "dataset/engine.hpp"
#include "dataset/estimates.hpp"
#include "faro/detail/sources.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// Cuts runs of records into slices, and numbers the records across them.
class Slicer {
 public:
  explicit Slicer(std::vector<Slice>& slices) : slices_(slices) { slices_.clear(); }

  void add(std::uint64_t count, std::uint64_t size_bytes, std::uint64_t pieces, Placement placement) {
    pieces = std::min(pieces, count);
    for (std::uint64_t piece = 0, first = 0; piece < pieces; ++piece) {
      const std::uint64_t size = count / pieces + (piece < count % pieces ? 1 : 0);
      slices_.push_back({first, first + size, records_ + first});
      partitions_->push_back({size * (size_bytes / count), placement});
      first += size;
    }
    records_ += count;
  }

  [[nodiscard]] Layout layout() const { return {.partitions = partitions_, .records = records_}; }

 private:
  std::vector<Slice>& slices_;
  std::shared_ptr<std::vector<Partition>> partitions_ = std::make_shared<std::vector<Partition>>();
  std::uint64_t records_ = 0;
};

class RangeSource final : public IndexedSource<std::int64_t, RangeSource> {
 public:
  explicit RangeSource(std::uint64_t count) : IndexedSource(count), count_(count) {}

  [[nodiscard]] static std::int64_t at(std::uint64_t index) { return static_cast<std::int64_t>(index); }

 private:
  Layout materialize(Engine& engine, int multiple) override {
    constexpr std::uint64_t kLargestEstimate = std::uint64_t{1} << 56;
    const std::uint64_t size_bytes = std::min(count_, kLargestEstimate) * (sizeof(std::int64_t) + kBytesPerRecord);
    Runtime& runtime = engine.runtime();
    // A short range often stands for much work, so every thread gets some.
    const std::uint64_t pieces = std::max(divide_up(size_bytes, runtime.sizing().split_bytes(size_bytes)),
                                          static_cast<std::uint64_t>(runtime.cluster().total_threads()));
    Slicer slicer(slices());
    slicer.add(count_, size_bytes,
               runtime.plan_number(
                   "the slices of a range",
                   std::min<std::uint64_t>(round_up(pieces, static_cast<std::uint64_t>(multiple)), kMaxPartitions)),
               {});
    return slicer.layout();
  }

  const std::uint64_t count_;
};

}  // namespace

ProducerPtr<std::int64_t> range(std::int64_t count) {
  require_argument(count >= 0, "a range has no fewer than 0 numbers");
  return std::make_shared<RangeSource>(static_cast<std::uint64_t>(count));
}

Layout plan_local(Engine& engine, std::uint64_t count, std::uint64_t size_bytes, std::vector<Slice>& slices) {
  using Share = std::pair<std::uint64_t, std::uint64_t>;
  Runtime& runtime = engine.runtime();
  if (runtime.has_checkpoint())
    fail(kBadUsage, "a job with a checkpoint cannot use from_local, whose records die with their rank");
  const auto shares = decode<std::vector<Share>>(runtime.coordinator().agree(
      "from_local", encode(Share(count, size_bytes + count * kBytesPerRecord)),
      [](std::vector<std::string> encoded) { return encode(decode_each<Share>(std::move(encoded))); }));

  std::uint64_t total_bytes = 0;
  for (const auto& [records, bytes] : shares) total_bytes += bytes;
  const std::uint64_t split_bytes = runtime.sizing().split_bytes(total_bytes);
  Slicer slicer(slices);
  for (int rank = 0; const auto& [records, bytes] : shares) {
    const auto threads = static_cast<std::uint64_t>(runtime.cluster().ranks[static_cast<std::size_t>(rank)].threads);
    slicer.add(records, bytes, round_up(divide_up(bytes, split_bytes), threads), {rank++, true});
  }
  return slicer.layout();
}

}  // namespace faro::detail
