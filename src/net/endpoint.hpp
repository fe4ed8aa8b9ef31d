#pragma once

#include <array>
#include <condition_variable>
#include <cstdint>
#include <exception>
#include <functional>
#include <future>
#include <map>
#include <memory>
#include <mutex>
#include <string>
#include <vector>

#include "net/poll_pace.hpp"
#include "net/transport.hpp"

namespace faro::detail {

enum class MessageType : std::uint8_t {
  kReply,
  kArrival,
  kDecision,
  kAbort,
  kProbeLink,
  kLaunchTask,
  kTaskReport,
  kCancelTask,
  kGetMapStatuses,
  kFetchChunk,
  kRemoveMapOutput,
  kAuditMapOutputs,
  kCount,
};

/// A rank's event loop. The thread inside run_until() is "the loop thread": it alone touches the transport, and it
/// runs every handler. It sleeps while there is nothing to do, where a blocking MPI call would spin.
///
/// If the transport or a handler throws, the endpoint is broken: every wait on it, now or later, ends in an exception.
class Endpoint {
 public:
  using Handler = std::function<void(int sender, std::string body)>;
  /// Returns the reply.
  using Answerer = std::function<std::string(std::string body)>;

  explicit Endpoint(std::unique_ptr<Transport> transport);

  [[nodiscard]] int rank() const { return rank_; }
  [[nodiscard]] int size() const { return size_; }

  // For the loop thread.
  void handle(MessageType type, Handler handler);
  void answer(MessageType type, Answerer answerer);
  void send(int peer, MessageType type, std::string body);
  /// Whether every task thread has a task.
  void set_occupied(bool is_occupied) { pace_.set_occupied(is_occupied); }
  [[nodiscard]] Transport& transport() { return *transport_; }

  /// `callback` is called about ten times a second while the loop runs, and must not throw.
  void on_tick(std::function<void()> callback) { on_tick_ = std::move(callback); }
  /// Returns as soon as `done` holds, without handling another message.
  void run_until(const std::function<bool()>& done);
  /// Runs until everything that was sent has left.
  void flush();
  /// Frees the transport, and breaks the endpoint.
  void close();
  [[nodiscard]] bool is_broken() const;

  // For any thread.
  /// Runs `work` on the loop thread. A broken endpoint drops it.
  void post(std::function<void()> work);
  [[nodiscard]] std::future<std::string> ask(int peer, MessageType type, std::string body);

  /// Called on the loop thread when the endpoint breaks, to release whatever waits on a transfer.
  void on_broken(std::function<void()> release) { releases_.push_back(std::move(release)); }

 private:
  using CallId = std::uint64_t;

  void send(int peer, MessageType type, CallId call, std::string body);
  void note_traffic(MessageType type);
  bool step();
  void dispatch(Transport::Message message);
  template <class Work>
  void use_or_break(const Work& work);
  void break_with(std::exception_ptr error);

  std::unique_ptr<Transport> transport_;
  const int rank_;
  const int size_;
  std::array<std::function<void(int, CallId, std::string)>, static_cast<std::size_t>(MessageType::kCount)> handlers_;
  std::map<CallId, std::shared_ptr<std::promise<std::string>>> calls_;
  CallId next_call_ = 0;
  bool is_in_use_ = false;
  PollPace pace_;
  std::function<void()> on_tick_;
  Clock::time_point next_tick_;
  std::vector<std::function<void()>> releases_;

  mutable std::mutex mutex_;
  std::condition_variable posted_changed_;
  std::vector<std::function<void()>> posted_;
  std::exception_ptr broken_;
};

}  // namespace faro::detail
