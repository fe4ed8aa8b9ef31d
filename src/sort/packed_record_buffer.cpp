#include "sort/packed_record_buffer.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <span>
#include <utility>

#include "base/errors.hpp"
#include "storage/stored_record.hpp"

namespace faro::detail {
namespace {

using Word = std::uint64_t;

constexpr int kPageBits = 15;
constexpr int kAddressBits = kPageBits + PageList::kOffsetBits;
constexpr std::size_t kMostPages = std::size_t{1} << kPageBits;
constexpr int kDigitBits = 12;

/// A stable sort from the lowest digit, which 4,096 partitions need only one of. Returns the half with the result.
std::span<Word> sort_by_partition(std::span<Word> words, std::span<Word> spare, int partitions) {
  const auto partition_bits = static_cast<int>(std::bit_width(static_cast<unsigned>(partitions - 1)));
  for (int shift = kAddressBits; shift < kAddressBits + partition_bits; shift += kDigitBits) {
    std::array<std::size_t, 1 << kDigitBits> starts{};
    const auto digit = [&](Word word) { return word >> shift & (starts.size() - 1); };
    for (const Word word : words) ++starts[digit(word)];
    std::size_t total = 0;
    for (std::size_t& start : starts) total += std::exchange(start, total);
    for (const Word word : words) spare[starts[digit(word)]++] = word;
    std::swap(words, spare);
  }
  return words;
}

}  // namespace

std::size_t PackedRecordBuffer::insert(RecordBatch batch, const Growth& growth) {
  if (pages_.page_count() + batch.size() > kMostPages) return 0;
  if (2 * (count_ + batch.size()) > words_.as<Word>().size()) {
    Buffer larger = growth.allocate(std::max(2 * words_.size(), 64 * kKiB));
    if (!larger) return 0;
    std::copy_n(words_.as<Word>().data(), count_, larger.as<Word>().data());
    words_ = std::move(larger);
  }
  Word* const words = words_.as<Word>().data() + count_;
  std::size_t taken = 0;
  for (const RecordView& record : batch) {
    char* const stored = pages_.take(stored_size(record), growth);
    if (stored == nullptr) break;
    store_record(stored, record);
    const std::size_t page = pages_.page_count() - 1;
    words[taken++] = Word{record.route} << kAddressBits | page << PageList::kOffsetBits |
                     static_cast<Word>(stored - pages_.page_data(page));
  }
  count_ += taken;
  return taken;
}

void PackedRecordBuffer::drain(FrameWriter& out, Order order) {
  ensure(order == Order::kArrival, "the serialized writer never orders by key");
  const std::span<Word> all = words_.as<Word>();
  const std::span<Word> words = sort_by_partition(all.first(count_), all.subspan(count_, count_), partitions_);
  const auto stored_record = [this](Word word) {
    return pages_.page_data(word >> PageList::kOffsetBits & (kMostPages - 1)) +
           (word & ((Word{1} << PageList::kOffsetBits) - 1));
  };

  std::array<RecordView, kBatchRecords> views{};
  for (std::size_t position = 0; position < words.size();) {
    const RecordBatch batch(views.data(), std::min(words.size() - position, kBatchRecords));
    for (RecordView& record : batch) {
      const Word word = words[position++];
      record = load_record(stored_record(word), static_cast<std::uint32_t>(word >> kAddressBits));
      const char* const ahead = stored_record(words[std::min(position + kPrefetchDistance, words.size() - 1)]);
      __builtin_prefetch(ahead);
      __builtin_prefetch(ahead + std::min<std::size_t>(record.size, 64));
    }
    out.write(batch);
  }
  pages_ = {};
  words_ = {};
  count_ = 0;
}

}  // namespace faro::detail
