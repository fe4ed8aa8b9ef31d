#include "shuffle/block_client.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include "net/message.hpp"

namespace faro::detail {

BlockClient::BlockClient(Endpoint& endpoint, int most_requests, int most_to_one_peer)
    : endpoint_(endpoint), most_to_one_peer_(most_to_one_peer), free_tags_(static_cast<std::size_t>(most_requests)) {
  std::iota(free_tags_.begin(), free_tags_.end(), 0);
  endpoint.on_broken([this] { waiting_.clear(); });
}

std::future<std::size_t> BlockClient::fetch(int peer, const ChunkRequest& request, std::span<char> into) {
  auto fetch = std::make_shared<Fetch>(Fetch{peer, {0, request, into.size()}, into, {}});
  std::future<std::size_t> received = fetch->received.get_future();
  endpoint_.post([this, fetch = std::move(fetch)] {
    waiting_.push_back(fetch);
    send_waiting();
  });
  return received;
}

void BlockClient::remove(int peer, MapOutputId output) {
  endpoint_.post([this, peer, output] { endpoint_.send(peer, MessageType::kRemoveMapOutput, encode(output)); });
}

void BlockClient::send_waiting() {
  if (free_tags_.empty()) return;
  const auto next = std::ranges::find_if(
      waiting_, [this](const auto& fetch) { return in_flight_by_peer_[fetch->peer] < most_to_one_peer_; });
  if (next == waiting_.end()) return;
  const std::shared_ptr<Fetch> fetch = std::move(*next);
  waiting_.erase(next);
  ++in_flight_by_peer_[fetch->peer];
  fetch->request.tag = free_tags_.back();
  free_tags_.pop_back();

  // The receive is posted first, so that MPI never has to buffer a chunk.
  endpoint_.transport().receive_chunk(fetch->peer, fetch->request.tag, fetch->into, [this, fetch](std::size_t size) {
    free_tags_.push_back(fetch->request.tag);
    --in_flight_by_peer_[fetch->peer];
    fetch->received.set_value(size);
    send_waiting();
  });
  endpoint_.send(fetch->peer, MessageType::kFetchChunk, encode(fetch->request));
}

}  // namespace faro::detail
