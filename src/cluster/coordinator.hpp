#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/errors.hpp"
#include "net/endpoint.hpp"

namespace faro::detail {

/// A failure that every rank is throwing, alike.
class AgreedError : public Error {
 public:
  explicit AgreedError(const Failure& failure) : Error(failure.message, failure.kind) {}
};

/// Keeps the ranks in step. Every rank runs the same sequence of steps; at each, all report to the driver, which
/// decides and tells them. A rank that waits for a decision goes on running tasks and serving blocks. A failure takes
/// the place of a report or of a decision, so it reaches every rank, and no wait outlasts it.
///
/// For the thread that calls actions, except request_abort().
class Coordinator {
 public:
  /// Runs on the driver, with each rank's contribution.
  using Decide = std::function<std::string(std::vector<std::string>)>;

  explicit Coordinator(Endpoint& endpoint);

  /// Returns the decision on every rank. Throws AgreedError if any rank failed or is at a `step` of another name.
  std::string agree(std::string_view step, std::string contribution, const Decide& decide);

  /// Runs `body`, and then a last step. If it throws on any rank, this throws AgreedError on all.
  void together(const std::function<void()>& body);

  /// The very last step, which a rank takes with its exit status or its failure. It fails the steps of ranks that
  /// are not leaving until they do. Returns the highest status, and throws AgreedError for the first failure. A
  /// rank that has failed waits for the others no longer than `patience`, and then returns nothing.
  [[nodiscard]] std::optional<int> leave(int status, std::optional<Failure> failure, std::chrono::seconds patience);

  /// From any thread: asks the driver to fail the running together().
  void request_abort(std::string reason);
  /// On the driver: the reason for an abort that was asked for, or empty.
  [[nodiscard]] const std::string& abort_reason() const { return abort_reason_; }

 private:
  struct Arrival;
  struct Decision;
  using Deadline = std::optional<std::chrono::steady_clock::time_point>;

  [[nodiscard]] std::optional<Decision> take_step(Arrival arrival, const Decide& decide, Deadline deadline = {});
  [[nodiscard]] Decision make_decision(std::vector<Arrival> arrivals, const Decide& decide) const;

  Endpoint& endpoint_;
  std::vector<std::string> arrivals_;
  std::size_t arrived_ = 0;
  std::optional<std::string> decision_;
  /// Odd while together() runs, so that a late request for an abort does not strike the next one.
  std::atomic<std::uint64_t> round_ = 0;
  std::string abort_reason_;
};

}  // namespace faro::detail
