#pragma once

#include <functional>
#include <map>
#include <optional>

#include "net/message.hpp"
#include "scheduler/task_scheduler.hpp"

namespace faro::test {

/// The real driver (endpoint, scheduler and tracker) on one thread. The test plays every executor, in simulated time.
class SimulatedCluster {
 public:
  /// Is given each message that the driver sends, and returns the reply to one that asks for it.
  using Ranks = std::function<std::optional<std::string>(int rank, detail::MessageType, std::string body)>;

  SimulatedCluster(detail::Cluster cluster, const Settings& settings, Ranks ranks)
      : cluster(std::move(cluster)), config(detail::Config::from(settings)), ranks_(std::move(ranks)) {}

  /// Calls `event` that many seconds from now.
  void after(double seconds, std::function<void()> event) { events_.emplace(now + seconds, std::move(event)); }

  /// Makes a message reach the driver now.
  void deliver(int sender, detail::MessageType type, std::string body, std::string_view call = kNoCall) {
    inbox_.push_back({sender, std::move(body.append(call) += static_cast<char>(type))});
  }

 private:
  static constexpr std::string_view kNoCall{"\0\0\0\0\0\0\0\0", 8};

  class Transport final : public detail::Transport {
   public:
    explicit Transport(SimulatedCluster& world) : world_(world) {}

    void send(int peer, std::string message) override {
      ++world_.messages;
      world_.message_bytes += message.size();
      const auto type = static_cast<detail::MessageType>(message.back());
      const std::string call = message.substr(message.size() - 1 - kNoCall.size(), kNoCall.size());
      message.resize(message.size() - 1 - kNoCall.size());
      if (auto reply = world_.ranks_(peer, type, std::move(message))) {
        world_.deliver(peer, detail::MessageType::kReply, std::move(*reply), call);
      }
    }

    std::optional<Message> receive() override {
      if (world_.inbox_.empty()) return std::nullopt;
      has_news_ = true;
      Message message = std::move(world_.inbox_.front());
      world_.inbox_.pop_front();
      ++world_.messages;
      world_.message_bytes += message.bytes.size();
      return message;
    }

    [[nodiscard]] int rank() const override { return 0; }
    [[nodiscard]] int size() const override { return static_cast<int>(world_.cluster.ranks.size()); }
    void send_chunk(int, int, std::string_view, std::function<void()>) override {}
    void receive_chunk(int, int, std::span<char>, std::function<void(std::size_t)>) override {}
    /// Time passes only once the driver has had its turn at what came.
    bool progress() override {
      if (!std::exchange(has_news_, false) && world_.inbox_.empty()) world_.step();
      return true;
    }
    [[nodiscard]] bool has_unfinished_transfers() const override { return false; }

   private:
    SimulatedCluster& world_;
    bool has_news_ = false;
  };

  /// Goes on to the next event, or else a little way towards it, since the driver also acts on the time.
  void step() {
    constexpr double kLongestStepSeconds = 0.25;
    if (events_.empty()) throw Error("the driver waits for something that will never come");
    now = std::min(now + kLongestStepSeconds, events_.begin()->first);
    if (now == events_.begin()->first) events_.extract(events_.begin()).mapped()();
  }

  [[nodiscard]] detail::Clock::time_point clock() const {
    return detail::Clock::time_point(
        std::chrono::duration_cast<detail::Clock::duration>(std::chrono::duration<double>(now)));
  }

 public:
  const detail::Cluster cluster;
  const detail::Config config;
  double now = 0;
  /// To and from the driver.
  std::uint64_t messages = 0;
  std::uint64_t message_bytes = 0;

  const detail::Log log{0, detail::LogLevel::kError};
  detail::Endpoint endpoint{std::make_unique<Transport>(*this)};
  detail::Coordinator coordinator{endpoint};
  detail::MemoryPool pool{cluster.pool_bytes(), 1, cluster.cap_bytes()};
  detail::MapOutputTracker tracker{endpoint, pool};
  detail::StageTable stages;
  detail::TaskScheduler scheduler{endpoint,
                                  {config, log, coordinator, cluster, stages, tracker, nullptr,
                                   [](const auto&, const auto&, int) {}, [this] { return clock(); }}};

 private:
  Ranks ranks_;
  std::multimap<double, std::function<void()>> events_;
  std::deque<detail::Transport::Message> inbox_;
};

}  // namespace faro::test
