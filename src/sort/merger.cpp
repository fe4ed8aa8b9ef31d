#include "sort/merger.hpp"

#include <utility>

namespace faro::detail {
namespace {

/// After every real rank, since a route has only 24 bits.
constexpr Uint128 kEnded = ~Uint128{0};

}  // namespace

void Merger::Input::load_rank() {
  rank = rest.empty() ? kEnded : Uint128{rest.front().route} << 96 | prefix128(rest.front().key()) >> 32;
}

Merger::Merger(RecordStreams streams) : losers_(streams.size()) {
  inputs_.reserve(streams.size());
  for (std::unique_ptr<RecordStream>& stream : streams) {
    const RecordBatch first = stream->next();
    inputs_.emplace_back(Input{0, first, std::move(stream)}).load_rank();
  }
  winner_ = play(1);
}

bool Merger::beats(std::size_t left, std::size_t right) const {
  const Input& first = inputs_[left];
  const Input& second = inputs_[right];
  if (first.rank != second.rank) return first.rank < second.rank;
  const int order = first.rank == kEnded ? 0 : first.rest.front().key().compare(second.rest.front().key());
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
  inputs_[winner_].load_rank();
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
  if (Input& input = inputs_[winner_]; input.rest.empty() && input.rank != kEnded) {
    input.rest = input.stream->next();
    replay();
  }
  std::size_t count = 0;
  while (count < kBatchRecords && inputs_[winner_].rank != kEnded) {
    RecordBatch& rest = inputs_[winner_].rest;
    batch_[count++] = rest.front();
    rest = rest.subspan(1);
    // Reading on would overwrite the records that this batch points to.
    if (rest.empty()) break;
    replay();
  }
  return {batch_.data(), count};
}

}  // namespace faro::detail
