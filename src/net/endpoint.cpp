#include "net/endpoint.hpp"

#include <chrono>
#include <thread>
#include <utility>

#include "base/errors.hpp"
#include "base/metrics.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {

Endpoint::Endpoint(std::unique_ptr<Transport> transport)
    : transport_(std::move(transport)), rank_(transport_->rank()), size_(transport_->size()) {
  handlers_.at(static_cast<std::size_t>(MessageType::kReply)) = [this](int, CallId call, std::string body) {
    calls_.extract(call).mapped()->set_value(std::move(body));
  };
}

template <class Work>
void Endpoint::use_or_break(const Work& work) {
  // Inside a handler the transport may be on the stack, so the loop breaks the endpoint, after unwinding.
  if (is_in_use_) return work();
  if (is_broken()) std::rethrow_exception(broken_);
  is_in_use_ = true;
  try {
    work();
  } catch (...) {
    break_with(std::current_exception());
    is_in_use_ = false;
    throw;
  }
  is_in_use_ = false;
}

void Endpoint::handle(MessageType type, Handler handler) {
  handlers_.at(static_cast<std::size_t>(type)) = [handler = std::move(handler)](int sender, CallId, std::string body) {
    handler(sender, std::move(body));
  };
}

void Endpoint::answer(MessageType type, Answerer answerer) {
  handlers_.at(static_cast<std::size_t>(type)) = [this, answerer = std::move(answerer)](int sender, CallId call,
                                                                                        std::string body) {
    send(sender, MessageType::kReply, call, answerer(std::move(body)));
  };
}

void Endpoint::send(int peer, MessageType type, std::string body) { send(peer, type, 0, std::move(body)); }

void Endpoint::send(int peer, MessageType type, CallId call, std::string body) {
  // After the body, so that neither end has to move it.
  body.append(reinterpret_cast<const char*>(&call), sizeof call).push_back(static_cast<char>(type));
  note_traffic(type);
  use_or_break([&] { transport_->send(peer, std::move(body)); });
}

void Endpoint::note_traffic(MessageType type) {
  if (type != MessageType::kLaunchTask && type != MessageType::kTaskReport) pace_.note_urgent_traffic(Clock::now());
}

void Endpoint::dispatch(Transport::Message message) {
  std::string& body = message.bytes;
  const auto type = static_cast<std::uint8_t>(body.back());
  const std::size_t body_size = body.size() - 1 - sizeof(CallId);
  const auto call = load<CallId>(body.data() + body_size);
  body.resize(body_size);
  note_traffic(MessageType{type});
  handlers_.at(type)(message.sender, call, std::move(body));
}

bool Endpoint::step() {
  std::vector<std::function<void()>> posted;
  {
    const std::lock_guard lock(mutex_);
    posted.swap(posted_);
  }
  for (const std::function<void()>& work : posted) work();
  const bool moved = transport_->progress();
  std::optional<Transport::Message> message = transport_->receive();
  if (message) dispatch(std::move(*message));
  return message || moved || !posted.empty();
}

void Endpoint::run_until(const std::function<bool()>& done) {
  static constexpr std::chrono::milliseconds kTickInterval{100};
  use_or_break([&] {
    for (pace_.note_activity(Clock::now()); !done();) {
      if (on_tick_ && Clock::now() >= next_tick_) {
        on_tick_();
        next_tick_ = Clock::now() + kTickInterval;
      }
      if (step()) {
        pace_.note_activity(Clock::now());
        continue;
      }
      // A rank that is alone hears from no one but its own threads, which wake it.
      const Clock::duration sleep =
          size_ == 1 ? kTickInterval : pace_.sleep_at(Clock::now(), transport_->has_unfinished_transfers());
      std::unique_lock lock(mutex_);
      posted_changed_.wait_for(lock, sleep, [this] { return !posted_.empty(); });
    }
  });
}

void Endpoint::flush() {
  use_or_break([this] {
    while (transport_->has_unfinished_transfers()) {
      if (!transport_->progress()) std::this_thread::sleep_for(PollPace::kShortestSleep);
    }
  });
}

void Endpoint::close() { break_with(std::make_exception_ptr(Error("the Context of this dataset has been destroyed"))); }

bool Endpoint::is_broken() const {
  const std::lock_guard lock(mutex_);
  return broken_ != nullptr;
}

void Endpoint::break_with(std::exception_ptr error) {
  std::vector<std::function<void()>> dropped;
  {
    const std::lock_guard lock(mutex_);
    broken_ = std::move(error);
    dropped.swap(posted_);
  }
  // The transport goes first, so that nothing is received into memory whose owner has been released.
  transport_.reset();
  calls_.clear();
  for (const std::function<void()>& release : releases_) release();
}

void Endpoint::post(std::function<void()> work) {
  {
    const std::lock_guard lock(mutex_);
    if (broken_) return;
    posted_.push_back(std::move(work));
  }
  posted_changed_.notify_one();
}

std::future<std::string> Endpoint::ask(int peer, MessageType type, std::string body) {
  auto promise = std::make_shared<std::promise<std::string>>();
  std::future<std::string> reply = promise->get_future();
  post([this, peer, type, promise = std::move(promise), body = std::move(body)]() mutable {
    calls_.emplace(++next_call_, std::move(promise));
    send(peer, type, next_call_, std::move(body));
  });
  return reply;
}

}  // namespace faro::detail
