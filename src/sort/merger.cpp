#include "sort/merger.hpp"

#include <utility>

#include "storage/frame_reader.hpp"

namespace faro::detail {
namespace {

/// After every real rank, since a route has only 24 bits.
constexpr Uint128 kEnded = ~Uint128{0};
constexpr std::size_t kKeyPartBytes = 16 * kKiB;

Uint128 rank_of(std::uint32_t route, std::string_view key) { return Uint128{route} << 96 | prefix128(key) >> 32; }

}  // namespace

void Merger::Input::refill() {
  if (auto* const spill = dynamic_cast<FrameFileReader*>(stream.get())) large_key = spill->peek_large_key();
  if (large_key) {
    std::array<char, sizeof rank> start{};
    rank = rank_of(large_key->route, large_key->read(0, start));
  } else {
    rest = stream->next();
    load_rank();
  }
}

void Merger::Input::load_rank() { rank = rest.empty() ? kEnded : rank_of(rest.front().route, rest.front().key()); }

std::string_view Merger::Input::key_part(std::size_t from, std::span<char> buffer) const {
  return large_key ? large_key->read(from, buffer) : rest.front().key().substr(from, buffer.size());
}

int Merger::compare_keys(const Input& first, const Input& second) {
  if (first.rest.empty() || second.rest.empty()) return compare_keys_in_parts(first, second);
  return first.rest.front().key().compare(second.rest.front().key());
}

int Merger::compare_keys_in_parts(const Input& first, const Input& second) {
  std::array<std::array<char, kKeyPartBytes>, 2> buffers;
  for (std::size_t from = 0;; from += kKeyPartBytes) {
    const std::string_view part = first.key_part(from, buffers[0]);
    const int order = part.compare(second.key_part(from, buffers[1]));
    if (order != 0 || part.size() < kKeyPartBytes) return order;
  }
}

Merger::Merger(RecordStreams streams) : losers_(streams.size()) {
  inputs_.reserve(streams.size());
  for (std::unique_ptr<RecordStream>& stream : streams) {
    inputs_.emplace_back(Input{.stream = std::move(stream)}).refill();
  }
  winner_ = play(1);
}

bool Merger::beats(std::size_t left, std::size_t right) const {
  const Input& first = inputs_[left];
  const Input& second = inputs_[right];
  if (first.rank != second.rank) return first.rank < second.rank;
  const int order = first.rank == kEnded ? 0 : compare_keys(first, second);
  return order != 0 ? order < 0 : left < right;
}

std::size_t Merger::play(std::size_t node) {
  if (node >= inputs_.size()) return node - inputs_.size();
  std::size_t winner = play(2 * node);
  losers_[node] = play(2 * node + 1);
  if (beats(losers_[node], winner)) std::swap(winner, losers_[node]);
  return winner;
}

void Merger::replay() {
  std::size_t winner = winner_;
  for (std::size_t node = (winner + inputs_.size()) / 2; node > 0; node /= 2) {
    const std::size_t waiting = losers_[node];
    const bool upset = beats(waiting, winner);
    losers_[node] = upset ? winner : waiting;
    winner = upset ? waiting : winner;
  }
  winner_ = winner;
}

RecordBatch Merger::next() {
  if (Input& input = inputs_[winner_]; input.rest.empty() && !input.large_key && input.rank != kEnded) {
    input.refill();
    replay();
  }
  if (Input& input = inputs_[winner_]; input.large_key) {
    input.large_key.reset();
    return input.stream->next();
  }
  std::size_t count = 0;
  while (count < kBatchRecords && !inputs_[winner_].rest.empty()) {
    RecordBatch& rest = inputs_[winner_].rest;
    batch_[count++] = rest.front();
    rest = rest.subspan(1);
    // Reading on would overwrite the records that this batch points to.
    if (rest.empty()) break;
    inputs_[winner_].load_rank();
    replay();
  }
  return {batch_.data(), count};
}

}  // namespace faro::detail
