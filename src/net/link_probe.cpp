#include "net/link_probe.hpp"

#include <algorithm>
#include <chrono>
#include <string>
#include <tuple>
#include <utility>

#include "base/metrics.hpp"
#include "base/sizes.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

/// The first round opens the connection, and uses up the burst that a rate limiter lets through at once.
constexpr std::size_t kWarmUpBytes = 256 * kKiB;
constexpr std::size_t kMostRoundBytes = 4 * kMiB;
/// A shorter round measures mostly latency, or a burst.
constexpr double kLeastRoundSeconds = 0.008;
/// A busy processor slows a round and never speeds one up, so the best of several counts.
constexpr int kRounds = 3;
constexpr int kTag = 0;

}  // namespace

LinkProbe::LinkProbe(Endpoint& endpoint) : endpoint_(endpoint) {
  endpoint.handle(MessageType::kProbeLink, [this](int sender, std::string body) {
    endpoint_.transport().send_chunk(sender, kTag, {buffer(), decode<std::size_t>(std::move(body))}, [] {});
  });
}

LinkProbe::~LinkProbe() { endpoint_.handle(MessageType::kProbeLink, nullptr); }

std::uint64_t LinkProbe::bytes_per_second_from(int peer) {
  std::size_t size_bytes = kWarmUpBytes;
  std::ignore = seconds_to_fetch(peer, size_bytes);
  double best_seconds = 0;
  do {
    size_bytes *= 2;
    best_seconds = seconds_to_fetch(peer, size_bytes);
    const auto counts = [&] { return best_seconds >= kLeastRoundSeconds || size_bytes == kMostRoundBytes; };
    for (int round = 1; round < kRounds && counts(); ++round) {
      best_seconds = std::min(best_seconds, seconds_to_fetch(peer, size_bytes));
    }
  } while (best_seconds < kLeastRoundSeconds && size_bytes < kMostRoundBytes);
  return static_cast<std::uint64_t>(static_cast<double>(size_bytes) / best_seconds);
}

char* LinkProbe::buffer() {
  if (buffer_.size() == 0) buffer_ = Mapping(kMostRoundBytes);
  return buffer_.data();
}

double LinkProbe::seconds_to_fetch(int peer, std::size_t size_bytes) {
  const Clock::time_point start = Clock::now();
  bool has_come = false;
  endpoint_.transport().receive_chunk(peer, kTag, {buffer(), size_bytes}, [&](std::size_t) { has_come = true; });
  endpoint_.send(peer, MessageType::kProbeLink, encode(size_bytes));
  endpoint_.run_until([&] { return has_come; });
  return std::chrono::duration<double>(Clock::now() - start).count();
}

}  // namespace faro::detail
