#include "cluster/coordinator.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"
#include "base/host.hpp"
#include "base/ids.hpp"
#include "base/metrics.hpp"
#include "base/sizes.hpp"
#include "net/message.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kLeaving = "the end of the program";

constexpr std::size_t kLargeDecisionBytes = 16 * kKiB;

using AbortRequest = std::pair<std::uint64_t, std::string>;

/// Where a rank alone failed, and no task's report says so.
Failure with_place(Failure failure, const Endpoint& endpoint) {
  if (endpoint.size() > 1) failure.message += fmt::format(" (rank {} on {})", endpoint.rank(), host_name());
  return failure;
}

}  // namespace

struct Coordinator::Arrival {
  std::string step;
  bool failed = false;
  /// The contribution, or the encoded Failure.
  std::string body;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& step& failed& body;
  }
};

struct Coordinator::Decision {
  bool all_leaving = false;
  bool failed = false;
  std::string body;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& all_leaving& failed& body;
  }
};

Coordinator::Coordinator(Endpoint& endpoint)
    : endpoint_(endpoint), arrivals_(static_cast<std::size_t>(endpoint.size())) {
  endpoint.handle(MessageType::kArrival, [this](int sender, std::string body) {
    arrivals_[static_cast<std::size_t>(sender)] = std::move(body);
    ++arrived_;
  });
  endpoint.handle(MessageType::kDecision, [this](int, std::string body) { decision_ = std::move(body); });
  endpoint.handle(MessageType::kAbort, [this](int, std::string body) {
    auto [round, reason] = decode<AbortRequest>(std::move(body));
    if (round == round_ && abort_reason_.empty()) abort_reason_ = std::move(reason);
  });
}

std::string Coordinator::agree(std::string_view step, std::string contribution, const Decide& decide) {
  Decision decision = *take_step({std::string(step), false, std::move(contribution)}, decide);
  if (decision.failed) throw AgreedError(decode<Failure>(decision.body));
  return std::move(decision.body);
}

void Coordinator::together(const std::function<void()>& body) {
  ++round_;
  std::exception_ptr error;
  try {
    body();
    agree("the end of an action", {}, nullptr);
  } catch (...) {
    error = std::current_exception();
  }
  ++round_;
  abort_reason_.clear();
  try {
    if (error) std::rethrow_exception(error);
  } catch (const AgreedError&) {
    throw;
  } catch (...) {
    const Failure failure = with_place(current_failure(), endpoint_);
    if (endpoint_.is_broken()) throw Error(failure.message, failure.kind);
    // The other ranks are at some step, or will be at the last, and this stands for this rank's part in it.
    throw AgreedError(decode<Failure>(take_step({{}, true, encode(failure)}, nullptr)->body));
  }
}

std::optional<int> Coordinator::leave(int status, std::optional<Failure> failure, std::chrono::seconds patience) {
  const Arrival arrival{std::string(kLeaving), failure.has_value(), failure ? encode(*failure) : encode(status)};
  const Deadline deadline = failure ? Deadline(Clock::now() + patience) : std::nullopt;
  const auto highest = [](std::vector<std::string> statuses) {
    return encode(std::ranges::max(decode_each<int>(std::move(statuses))));
  };
  while (std::optional<Decision> decision = take_step(arrival, highest, deadline)) {
    if (!decision->all_leaving) continue;
    if (decision->failed) throw AgreedError(decode<Failure>(decision->body));
    return decode<int>(std::move(decision->body));
  }
  return std::nullopt;
}

void Coordinator::request_abort(std::string reason) {
  const std::uint64_t round = round_;
  if (round % 2 == 0) return;
  endpoint_.post([this, request = AbortRequest(round, std::move(reason))] {
    if (request.first == round_) endpoint_.send(kDriverRank, MessageType::kAbort, encode(request));
  });
}

std::optional<Coordinator::Decision> Coordinator::take_step(Arrival arrival, const Decide& decide, Deadline deadline) {
  const auto wait_until = [&](const auto& done) {
    endpoint_.run_until([&] { return done() || (deadline && Clock::now() > *deadline); });
    return done();
  };
  if (endpoint_.rank() != kDriverRank) {
    endpoint_.post([&] { endpoint_.send(kDriverRank, MessageType::kArrival, encode(arrival)); });
    if (!wait_until([this] { return decision_.has_value(); })) return std::nullopt;
    endpoint_.flush();
    return decode<Decision>(*std::exchange(decision_, std::nullopt));
  }

  if (!wait_until([this] { return arrived_ + 1 == arrivals_.size(); })) return std::nullopt;
  arrived_ = 0;
  std::vector<Arrival> arrivals;
  arrivals.push_back(std::move(arrival));
  for (std::string& encoded : std::span(arrivals_).subspan(1)) arrivals.push_back(decode<Arrival>(std::move(encoded)));

  Decision decision = make_decision(std::move(arrivals), decide);
  const std::string encoded = endpoint_.size() > 1 ? encode(decision) : "";
  for (int rank = 1; rank < endpoint_.size(); ++rank) {
    endpoint_.send(rank, MessageType::kDecision, encoded);
    // A large plan goes to one rank at a time, since each send holds a copy.
    if (encoded.size() > kLargeDecisionBytes) endpoint_.flush();
  }
  endpoint_.flush();
  return decision;
}

Coordinator::Decision Coordinator::make_decision(std::vector<Arrival> arrivals, const Decide& decide) const {
  const bool all_leaving =
      std::ranges::all_of(arrivals, [](const Arrival& arrival) { return arrival.step == kLeaving; });
  if (const auto failed = std::ranges::find_if(arrivals, &Arrival::failed); failed != arrivals.end()) {
    return {all_leaving, true, failed->body};
  }
  std::vector<std::string> contributions;
  for (Arrival& arrival : arrivals) {
    if (arrival.step != arrivals.front().step) {
      const std::string message = fmt::format(
          "the ranks do not run the same job: rank 0 is at {}, and rank {} at {}. Every rank must build "
          "the same datasets, and call the same actions in the same order",
          arrivals.front().step, contributions.size(), arrival.step);
      return {false, true, encode(Failure{kBadUsage, message})};
    }
    contributions.push_back(std::move(arrival.body));
  }
  if (!abort_reason_.empty()) return {all_leaving, true, encode(Failure{kCancelled, abort_reason_})};
  try {
    std::string body = decide ? decide(std::move(contributions)) : "";
    check_body_size(body);
    return {all_leaving, false, std::move(body)};
  } catch (...) {
    if (endpoint_.is_broken()) throw;
    return {all_leaving, true, encode(current_failure())};
  }
}

}  // namespace faro::detail
