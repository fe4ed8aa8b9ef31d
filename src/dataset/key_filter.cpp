#include "dataset/key_filter.hpp"

#include <algorithm>
#include <array>

#include "base/hashing.hpp"
#include "dataset/result_stage.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// A key sets four bits of one word. With these sizes, about 1 in 200 other keys passes, or at worst 1 in 30.
constexpr std::uint64_t kKeysInWord = 4;
constexpr std::uint64_t kMostKeysInWord = 8;
constexpr std::uint64_t kSharePerFilterByte = 32;
constexpr std::uint64_t kMostFilterBytes = 64 * kMiB;
/// While it is gathered and sent.
constexpr std::size_t kCopiesOfFilter = 4;

/// The bits that a key sets in its word.
std::uint64_t bits_for(std::uint64_t hash) {
  std::uint64_t bits = 0;
  for (int bit = 0; bit < 4; ++bit, hash >>= 6) bits |= std::uint64_t{1} << hash % 64;
  return bits;
}

/// The high bits of the hash choose the word, as they do the partition, so each partition has a run of words to itself.
std::string words_of(RecordStream& records, int partition, int partitions, int words) {
  std::string run(static_cast<std::size_t>(words) * sizeof(std::uint64_t), '\0');
  for (RecordBatch batch = records.next(); !batch.empty(); batch = records.next()) {
    for (const RecordView& record : batch) {
      const std::uint64_t hash = partition_hash(record.key());
      const int word = static_cast<int>(scale_hash(hash, partitions * words)) - partition * words;
      ensure(word >= 0 && word < words, "a key is in the partition of its hash");
      char* const at = run.data() + static_cast<std::size_t>(word) * sizeof(std::uint64_t);
      store(at, load<std::uint64_t>(at) | bits_for(hash));
    }
  }
  return run;
}

/// For one task.
class FilteringSink final : public RecordSink {
 public:
  FilteringSink(std::span<const std::uint64_t> words, RecordSink& next) : words_(words), next_(next) {}

  void write(RecordBatch batch) override {
    std::array<std::uint64_t, kBatchRecords> hashes;
    for (std::size_t index = 0; index < batch.size(); ++index)
      __builtin_prefetch(&word_for(hashes.at(index) = partition_hash(batch[index].key())));
    std::size_t kept = 0;
    for (std::size_t index = 0; index < batch.size(); ++index) {
      batch[kept] = batch[index];
      kept += (bits_for(hashes[index]) & ~word_for(hashes[index])) == 0 ? 1U : 0U;
    }
    if (kept != 0) next_.write(batch.first(kept));
  }

 private:
  [[nodiscard]] const std::uint64_t& word_for(std::uint64_t hash) const {
    return words_[scale_hash(hash, static_cast<int>(words_.size()))];
  }

  const std::span<const std::uint64_t> words_;
  RecordSink& next_;
};

/// Every rank has the same words, and keeps them as long as the feed, since a map that runs again must give the same
/// records.
class FilteredFeed final : public Feed {
 public:
  FilteredFeed(MemoryPool& pool, FeedPtr whole)
      : Feed(whole->node()), whole_(std::move(whole)), memory_(pool, "a join's filter of keys") {}

  /// Collective. False if there is no room.
  [[nodiscard]] bool try_build(Engine& engine, const Shuffle& keys, int words_in_partition) {
    const int partitions = keys.layout().count();
    const std::size_t words = static_cast<std::size_t>(partitions) * static_cast<std::size_t>(words_in_partition);
    const std::size_t bytes = words * sizeof(std::uint64_t);
    const auto find_room = [&] { return encode(memory_.try_resize(kCopiesOfFilter * bytes)); };
    if (!decode<bool>(engine.runtime().decide("room for a filter", find_room))) return false;
    memory_.resize(kCopiesOfFilter * bytes);
    const auto build = [&](Task& task, int partition) {
      const Buffer charge = task.context.memory.reserve(kCopiesOfFilter * bytes / static_cast<std::size_t>(partitions));
      return words_of(*keys.open(task.context, IdRange::only(partition)), partition, partitions, words_in_partition);
    };
    words_.resize(words);
    auto* into = reinterpret_cast<char*>(words_.data());
    for (const std::string& run : run_result_stage(engine, "filter of keys", keys.layout(), {0, partitions}, build))
      into += run.copy(into, run.size());
    memory_.resize(bytes);
    return true;
  }

  void write(Task& task, int partition, RecordSink& sink) const override {
    FilteringSink filtering(words_, sink);
    whole_->write(task, partition, filtering);
  }

 private:
  const FeedPtr whole_;
  MemoryPool::SetAside memory_;
  std::vector<std::uint64_t> words_;
};

}  // namespace

FeedPtr filter_by_keys(Engine& engine, FeedPtr feed, const Shuffle& keys) {
  Runtime& runtime = engine.runtime();
  // A resumed job may no longer have the shuffle to build the filter from.
  if (runtime.has_checkpoint() || runtime.config().dry_run) return feed;
  const auto partitions = static_cast<std::uint64_t>(keys.layout().count());
  const std::uint64_t keys_in_partition = keys.layout().records / partitions + 1;
  const std::uint64_t most_bytes = std::min(runtime.cluster().share_bytes() / kSharePerFilterByte, kMostFilterBytes);
  const std::uint64_t words =
      std::min(divide_up(keys_in_partition, kKeysInWord), most_bytes / sizeof(std::uint64_t) / partitions);
  if (words * kMostKeysInWord < keys_in_partition) return feed;
  const auto filtered = std::make_shared<FilteredFeed>(runtime.pool(), feed);
  return filtered->try_build(engine, keys, static_cast<int>(words)) ? filtered : feed;
}

}  // namespace faro::detail
