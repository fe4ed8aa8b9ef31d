#pragma once

#include <cstddef>
#include <deque>
#include <future>
#include <map>
#include <memory>
#include <span>
#include <vector>

#include "net/endpoint.hpp"
#include "shuffle/block_messages.hpp"

namespace faro::detail {

/// Sends task threads' requests to block servers, and keeps the chunks that the rank has in flight under a limit.
class BlockClient {
 public:
  BlockClient(Endpoint& endpoint, int most_requests, int most_to_one_peer);

  [[nodiscard]] int rank() const { return endpoint_.rank(); }
  [[nodiscard]] int ranks() const { return endpoint_.size(); }

  /// Gives the number of bytes that came. `into` must stay in place until then.
  [[nodiscard]] std::future<std::size_t> fetch(int peer, const ChunkRequest& request, std::span<char> into);

  void remove(int peer, MapOutputId output);

 private:
  struct Fetch {
    int peer = 0;
    FetchChunk request;
    std::span<char> into;
    std::promise<std::size_t> received;
  };

  void send_waiting();

  Endpoint& endpoint_;
  const int most_to_one_peer_;
  // For the loop thread.
  std::map<int, int> in_flight_by_peer_;
  std::deque<std::shared_ptr<Fetch>> waiting_;
  std::vector<int> free_tags_;
};

}  // namespace faro::detail
