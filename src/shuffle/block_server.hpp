#pragma once

#include <condition_variable>
#include <cstddef>
#include <deque>
#include <functional>
#include <mutex>
#include <thread>
#include <utility>
#include <vector>

#include "memory/mapping.hpp"
#include "net/endpoint.hpp"
#include "shuffle/block_messages.hpp"
#include "store/map_output_store.hpp"

namespace faro::detail {

/// Serves this rank's map outputs to the others. Requests wait their turn for one of a fixed number of buffers. A
/// thread of its own fills those, so that while tasks run, a slow disk never holds up the thread that owns MPI.
class BlockServer {
 public:
  BlockServer(Endpoint& endpoint, MapOutputStore& store, std::size_t most_buffers, std::size_t chunk_bytes);
  BlockServer(const BlockServer&) = delete;
  BlockServer& operator=(const BlockServer&) = delete;
  ~BlockServer();

 private:
  void serve_waiting();
  void run_on_disk_thread(std::function<void()> work);
  void work_until_stopped();

  Endpoint& endpoint_;
  MapOutputStore& store_;
  const std::size_t most_buffers_;
  const std::size_t chunk_bytes_;
  // For the loop thread.
  std::deque<std::pair<int, FetchChunk>> waiting_;
  std::vector<Mapping> buffers_;
  std::vector<char*> free_buffers_;

  std::mutex mutex_;
  std::condition_variable work_changed_;
  std::deque<std::function<void()>> work_;
  bool is_stopping_ = false;
  /// A rank that is alone has none.
  std::thread disk_thread_;
};

}  // namespace faro::detail
