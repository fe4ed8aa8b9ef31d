#include "shuffle/peer_blocks.hpp"

#include <utility>

#include "base/errors.hpp"
#include "base/metrics.hpp"
#include "store/chunk_writer.hpp"

namespace faro::detail {

PeerBlocks::PeerBlocks(const MapOutputStore& store, BlockClient& client, Metrics& metrics, int rank,
                       const ChunkRequest& request, std::array<std::span<char>, 2> buffers)
    : store_(store), client_(client), metrics_(metrics), rank_(rank), request_(request), buffers_(buffers) {
  if (rank_ != client_.rank()) ask();
}

PeerBlocks::~PeerBlocks() {
  if (asked_) asked_->wait();
}

void PeerBlocks::ask() {
  asked_ = client_.fetch(rank_, request_, buffers_.front());
  ++metrics_.fetch_requests;
}

Chunk::Piece& PeerBlocks::piece_of(BlockId id) {
  while (true) {
    for (; next_piece_ < chunk_.pieces.size(); ++next_piece_) {
      Chunk::Piece& piece = chunk_.pieces[next_piece_];
      if (piece.id == id && !piece.bytes.empty()) return piece;
      if (piece.id > id) break;
    }
    if (next_piece_ < chunk_.pieces.size() || request_.from.id > id) {
      throw CorruptData(fault_.empty() ? "its rank does not have the block" : fault_);
    }
    take_next_chunk();
  }
}

void PeerBlocks::take_next_chunk() {
  std::size_t size = 0;
  if (rank_ == client_.rank()) {
    size = write_chunk(store_, request_, buffers_.front());
  } else {
    if (!asked_) ask();
    const Clock::time_point start = Clock::now();
    size = std::exchange(asked_, std::nullopt)->get();
    metrics_.fetch_wait_ns += nanoseconds_since(start);
  }
  chunk_ = Chunk::parse({buffers_.front().data(), size});
  next_piece_ = 0;
  if (!chunk_.fault.empty()) fault_ = chunk_.fault;
  request_.from = chunk_.next;
  if (buffers_.back().empty() || request_.from.id.partition >= request_.end_partition) return;
  std::swap(buffers_.front(), buffers_.back());
  ask();
}

}  // namespace faro::detail
