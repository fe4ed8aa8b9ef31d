#pragma once

#include <cstddef>
#include <deque>
#include <utility>
#include <vector>

#include "base/log.hpp"
#include "memory/mapping.hpp"
#include "net/endpoint.hpp"
#include "shuffle/block_messages.hpp"
#include "shuffle/index_shuffle_block_resolver.hpp"

namespace faro::detail {

/// Looks up the blocks of one request in this rank's own outputs.
[[nodiscard]] LocatedBlocks locate_blocks(IndexShuffleBlockResolver& resolver, const LocateBlocks& request);

/// Serves this rank's map outputs to the others, on the loop thread. Requests wait their turn for one of a fixed
/// number of buffers.
class BlockServer {
 public:
  /// One chunk in flight gets half the rate that eight do.
  static constexpr std::size_t kBuffers = 8;

  BlockServer(Endpoint& endpoint, IndexShuffleBlockResolver& resolver, const Log& log, std::size_t chunk_bytes);

 private:
  void serve_waiting();
  std::size_t read_pieces(const FetchChunk& request, std::span<char> into);

  Endpoint& endpoint_;
  IndexShuffleBlockResolver& resolver_;
  const Log& log_;
  const std::size_t chunk_bytes_;
  std::deque<std::pair<int, FetchChunk>> waiting_;
  std::vector<Mapping> buffers_;
  std::vector<char*> free_buffers_;
};

}  // namespace faro::detail
