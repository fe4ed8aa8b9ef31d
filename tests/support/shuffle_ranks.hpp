#pragma once

#include <deque>
#include <thread>

#include "net/local_transport.hpp"
#include "shuffle/block_server.hpp"
#include "shuffle/sort_shuffle_manager.hpp"
#include "support/lone_task.hpp"

namespace faro::test {

/// Counts what a rank has asked of its peers and not yet received.
class WatchedTransport final : public detail::Transport {
 public:
  struct Peaks {
    std::atomic<std::size_t> requests = 0;
    std::atomic<std::size_t> bytes = 0;
    std::atomic<std::size_t> chunk_bytes = 0;
  };

  WatchedTransport(std::unique_ptr<Transport> real, Peaks& peaks) : real_(std::move(real)), peaks_(peaks) {}

  void receive_chunk(int peer, int tag, std::span<char> into, std::function<void(std::size_t)> done) override {
    peaks_.requests = std::max(peaks_.requests.load(), ++requests_);
    peaks_.bytes = std::max(peaks_.bytes.load(), bytes_ += into.size());
    peaks_.chunk_bytes = std::max(peaks_.chunk_bytes.load(), into.size());
    real_->receive_chunk(peer, tag, into, [this, into, done = std::move(done)](std::size_t size) {
      --requests_;
      bytes_ -= into.size();
      done(size);
    });
  }

  void send_chunk(int peer, int tag, std::string_view bytes, std::function<void()> done) override {
    real_->send_chunk(peer, tag, bytes, std::move(done));
  }

  [[nodiscard]] int rank() const override { return real_->rank(); }
  [[nodiscard]] int size() const override { return real_->size(); }
  void send(int peer, std::string message) override { real_->send(peer, std::move(message)); }
  std::optional<Message> receive() override { return real_->receive(); }
  bool progress() override { return real_->progress(); }
  [[nodiscard]] bool has_unfinished_transfers() const override { return real_->has_unfinished_transfers(); }

 private:
  std::unique_ptr<Transport> real_;
  Peaks& peaks_;
  std::size_t requests_ = 0;
  std::size_t bytes_ = 0;
};

struct ShuffleSetup {
  Settings settings;
  std::size_t pool_bytes = 32 * detail::kMiB;
  detail::SpillLimits spills = {.frame_records = 10000, .merge_fan_in = 64};
  detail::FetchLimits fetches = {detail::kMiB, 64 * detail::kKiB, 1024};
  int requests = 64;
  detail::StoreLimits store = {.open_files = 2};
};

/// One rank's shuffle, with a thread for its loop. The test's own thread acts as its task.
struct ShuffleRank {
  ShuffleRank(std::unique_ptr<detail::Transport> transport, const ShuffleSetup& setup)
      : task(setup.pool_bytes, setup.spills),
        config(detail::Config::from(setup.settings)),
        endpoint(std::make_unique<WatchedTransport>(std::move(transport), peaks)),
        store(task.scratch, task.pool, setup.store),
        server(endpoint, store, 8, setup.fetches.chunk_bytes),
        client(endpoint, setup.requests, 2),
        manager(config, log, {tracker, store, client, setup.fetches}, setup.pool_bytes) {}

  ~ShuffleRank() {
    endpoint.post([this] { stopping = true; });
  }

  LoneTask task;
  detail::Config config;
  detail::Log log{0, detail::LogLevel::kError};
  WatchedTransport::Peaks peaks;
  detail::Endpoint endpoint;
  detail::MapOutputTracker tracker{endpoint, task.pool};
  detail::MapOutputStore store;
  detail::BlockServer server;
  detail::BlockClient client;
  detail::SortShuffleManager manager;
  bool stopping = false;
  std::jthread loop{[this] { endpoint.run_until([this] { return stopping; }); }};
};

[[nodiscard]] inline std::deque<ShuffleRank> make_shuffle_ranks(int count, const ShuffleSetup& setup) {
  std::deque<ShuffleRank> ranks;
  for (auto& transport : detail::make_local_transports(count)) ranks.emplace_back(std::move(transport), setup);
  return ranks;
}

}  // namespace faro::test
