#include "net/local_transport.hpp"

#include <algorithm>
#include <deque>
#include <list>
#include <mutex>
#include <utility>

namespace faro::detail {
namespace {

struct Chunk {
  int sender = 0;
  int tag = 0;
  std::string bytes;
};

struct Mailbox {
  std::mutex mutex;
  std::deque<Transport::Message> messages;
  std::list<Chunk> chunks;
};

class LocalTransport final : public Transport {
 public:
  LocalTransport(int rank, std::shared_ptr<std::vector<Mailbox>> mailboxes)
      : rank_(rank), mailboxes_(std::move(mailboxes)) {}

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return static_cast<int>(mailboxes_->size()); }

  void send(int peer, std::string message) override {
    const std::lock_guard lock(mailbox(peer).mutex);
    mailbox(peer).messages.push_back({rank_, std::move(message)});
  }

  std::optional<Message> receive() override {
    const std::lock_guard lock(mailbox(rank_).mutex);
    std::deque<Message>& messages = mailbox(rank_).messages;
    if (messages.empty()) return std::nullopt;
    Message message = std::move(messages.front());
    messages.pop_front();
    return message;
  }

  void send_chunk(int peer, int tag, std::string_view bytes, std::function<void()> done) override {
    const std::lock_guard lock(mailbox(peer).mutex);
    mailbox(peer).chunks.push_back({rank_, tag, std::string(bytes)});
    ended_.push_back(std::move(done));
  }

  void receive_chunk(int peer, int tag, std::span<char> into, std::function<void(std::size_t)> done) override {
    expected_.push_back({peer, tag, into, std::move(done)});
  }

  bool progress() override {
    match_chunks();
    const std::vector<std::function<void()>> ended = std::exchange(ended_, {});
    for (const std::function<void()>& done : ended) done();
    return !ended.empty();
  }

  [[nodiscard]] bool has_unfinished_transfers() const override { return !ended_.empty() || !expected_.empty(); }

 private:
  struct Expected {
    int sender = 0;
    int tag = 0;
    std::span<char> into;
    std::function<void(std::size_t)> done;
  };

  [[nodiscard]] Mailbox& mailbox(int rank) const { return (*mailboxes_)[static_cast<std::size_t>(rank)]; }

  void match_chunks() {
    const std::lock_guard lock(mailbox(rank_).mutex);
    mailbox(rank_).chunks.remove_if([this](const Chunk& chunk) {
      const auto match = std::ranges::find_if(expected_, [&](const Expected& expected) {
        return expected.sender == chunk.sender && expected.tag == chunk.tag;
      });
      if (match == expected_.end()) return false;
      const std::size_t size = chunk.bytes.copy(match->into.data(), match->into.size());
      ended_.emplace_back([done = std::move(match->done), size] { done(size); });
      expected_.erase(match);
      return true;
    });
  }

  const int rank_;
  const std::shared_ptr<std::vector<Mailbox>> mailboxes_;
  std::vector<Expected> expected_;
  std::vector<std::function<void()>> ended_;
};

}  // namespace

std::vector<std::unique_ptr<Transport>> make_local_transports(int ranks) {
  const auto mailboxes = std::make_shared<std::vector<Mailbox>>(static_cast<std::size_t>(ranks));
  std::vector<std::unique_ptr<Transport>> transports;
  transports.reserve(mailboxes->size());
  for (int rank = 0; rank < ranks; ++rank) transports.push_back(std::make_unique<LocalTransport>(rank, mailboxes));
  return transports;
}

}  // namespace faro::detail
