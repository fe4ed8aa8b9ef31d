// One suite for both transports. The ranks are threads, or with FARO_TEST_OVER_MPI the processes of an mpirun.
#include <gmock/gmock.h>

#include <map>
#include <thread>

#include "base/host.hpp"
#include "base/sizes.hpp"
#include "mpi/mpi_transport.hpp"
#include "net/endpoint.hpp"
#include "net/local_transport.hpp"
#include "net/message.hpp"
#include "support/errors.hpp"

namespace faro::detail {
namespace {

constexpr int kRanks = 3;

class Net : public testing::Test {
 public:
  static void SetUpTestSuite() {
    int provided = 0;
    if (over_mpi()) MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
  }

  static void TearDownTestSuite() {
    if (over_mpi()) MPI_Finalize();
  }

 protected:
  static bool over_mpi() { return environment("FARO_TEST_OVER_MPI").has_value(); }

  static void on_each_rank(const std::function<void(Endpoint&)>& body) {
    const auto run = [&](std::unique_ptr<Transport> transport) {
      Endpoint endpoint(std::move(transport));
      ASSERT_EQ(endpoint.size(), kRanks);
      body(endpoint);
      if (!endpoint.is_broken()) endpoint.flush();
    };
    if (over_mpi()) return run(make_mpi_transport(MPI_COMM_WORLD));
    std::vector<std::jthread> threads;
    for (auto& transport : make_local_transports(kRanks)) threads.emplace_back(run, std::move(transport));
  }
};

std::string pattern(int seed, std::size_t size) {
  std::string bytes;
  while (bytes.size() < size) bytes += fmt::format("{:>99},", seed++);
  return bytes.substr(0, size);
}

TEST_F(Net, MessagesArriveWholeAndInOrderEvenFromTheRankItself) {
  // A short message may be complete before the long one ahead of it.
  const std::vector<std::size_t> sizes = {0, 3 * kMiB, 1, 70000, 0, 5};
  on_each_rank([&](Endpoint& endpoint) {
    std::map<int, std::size_t> received;
    std::size_t total = 0;
    endpoint.handle(MessageType::kArrival, [&](int sender, const std::string& body) {
      EXPECT_TRUE(body == pattern(10 * sender + endpoint.rank(), sizes.at(received[sender]++)));
      ++total;
    });
    for (const std::size_t size : sizes) {
      for (int peer = 0; peer < kRanks; ++peer) {
        endpoint.send(peer, MessageType::kArrival, pattern(10 * endpoint.rank() + peer, size));
      }
    }
    endpoint.run_until([&] { return total == kRanks * sizes.size(); });
  });
}

TEST_F(Net, ChunksAreMatchedBySenderAndTagAndMayBeShort) {
  const std::map<int, std::size_t> sizes = {{0, kMiB}, {7, 0}, {8, 100}, {Transport::kTags - 1, 5000}};
  on_each_rank([&](Endpoint& endpoint) {
    std::map<std::pair<int, int>, std::string> sent;
    std::map<std::pair<int, int>, std::string> received;
    std::size_t ended = 0;
    for (int peer = 0; peer < kRanks; ++peer) {
      for (const auto& [tag, size] : sizes) {
        const std::string& bytes = sent[{peer, tag}] = pattern(tag + endpoint.rank(), size);
        endpoint.transport().send_chunk(peer, tag, bytes, [&] { ++ended; });
      }
      for (auto next = sizes.rbegin(); next != sizes.rend(); ++next) {
        std::string& into = received[{peer, next->first}] = std::string(kMiB, '?');
        endpoint.transport().receive_chunk(peer, next->first, into, [&](std::size_t size) {
          into.resize(size);
          ++ended;
        });
      }
    }
    EXPECT_TRUE(endpoint.transport().has_unfinished_transfers());
    endpoint.run_until([&] { return ended == 2 * sent.size(); });
    EXPECT_FALSE(endpoint.transport().has_unfinished_transfers());
    for (const auto& [from, bytes] : received) {
      EXPECT_TRUE(bytes == pattern(from.second + from.first, sizes.at(from.second)));
    }
  });
}

TEST_F(Net, ACompletionMayStartTheNextTransfer) {
  constexpr std::string_view kLetters = "abcdef";
  on_each_rank([&](Endpoint& endpoint) {
    Transport& transport = endpoint.transport();
    std::string received(kLetters.size(), '?');
    std::size_t count = 0;
    std::function<void()> exchange_next = [&] {
      transport.send_chunk((endpoint.rank() + 1) % kRanks, 1, kLetters.substr(count, 1), [] {});
      transport.receive_chunk((endpoint.rank() + kRanks - 1) % kRanks, 1, {&received[count], 1}, [&](std::size_t) {
        if (++count < kLetters.size()) exchange_next();
      });
    };
    exchange_next();
    endpoint.run_until([&] { return count == kLetters.size(); });
    EXPECT_EQ(received, kLetters);
  });
}

TEST_F(Net, EachThreadGetsTheRepliesToItsOwnQuestions) {
  constexpr int kThreads = 3;
  on_each_rank([](Endpoint& endpoint) {
    int finished = 0;
    endpoint.handle(MessageType::kArrival, [&](int, const std::string&) { ++finished; });
    endpoint.answer(MessageType::kAuditMapOutputs,
                    [&](std::string body) { return encode(std::pair(endpoint.rank(), decode<int>(std::move(body)))); });
    const auto ask_all = [&](int first) {
      for (int number = first; number < first + 30; ++number) {
        std::future<std::string> reply = endpoint.ask(number % kRanks, MessageType::kAuditMapOutputs, encode(number));
        EXPECT_EQ((decode<std::pair<int, int>>(reply.get())), std::pair(number % kRanks, number));
      }
      endpoint.post([&] {
        for (int peer = 0; peer < kRanks; ++peer) endpoint.send(peer, MessageType::kArrival, "");
      });
    };
    std::vector<std::jthread> threads(kThreads);
    for (int first = 0; std::jthread & thread : threads) thread = std::jthread(ask_all, first += 100);
    endpoint.run_until([&] { return finished == kRanks * kThreads; });
  });
}

TEST_F(Net, AThrowingHandlerEndsEveryWait) {
  on_each_rank([](Endpoint& endpoint) {
    bool released = false;
    endpoint.on_broken([&] { released = true; });
    endpoint.answer(MessageType::kAuditMapOutputs, [](const std::string&) -> std::string { throw Error("no answer"); });
    std::future<std::string> pending = endpoint.ask(endpoint.rank(), MessageType::kAuditMapOutputs, "");
    const auto wait_for_ever = [&] { endpoint.run_until([] { return false; }); };

    EXPECT_EQ(test::error_of(wait_for_ever), "no answer");
    EXPECT_TRUE(released);
    EXPECT_THROW(pending.get(), std::future_error);
    EXPECT_THROW(endpoint.ask(0, MessageType::kAuditMapOutputs, "").get(), std::future_error);
    EXPECT_EQ(test::error_of(wait_for_ever), "no answer");
  });
}

class DeadLink final : public Transport {
 public:
  [[nodiscard]] int rank() const override { return 0; }
  [[nodiscard]] int size() const override { return 2; }
  void send(int, std::string) override { throw Error("the link is down"); }
  std::optional<Message> receive() override { return std::nullopt; }
  void send_chunk(int, int, std::string_view, std::function<void()>) override {}
  void receive_chunk(int, int, std::span<char>, std::function<void(std::size_t)>) override {}
  bool progress() override { throw Error("the link is down"); }
  [[nodiscard]] bool has_unfinished_transfers() const override { return true; }
};

TEST(Endpoint, AFailureOutsideTheLoopEndsEveryWaitToo) {
  for (const bool sends : {true, false}) {
    Endpoint endpoint(std::make_unique<DeadLink>());
    std::future<std::string> pending = endpoint.ask(1, MessageType::kAuditMapOutputs, "");
    const auto use = [&] { sends ? endpoint.send(1, MessageType::kLaunchTask, "") : endpoint.flush(); };
    EXPECT_EQ(test::error_of(use), "the link is down");
    ASSERT_TRUE(endpoint.is_broken());
    EXPECT_THROW(pending.get(), std::future_error);
    EXPECT_EQ(test::error_of(use), "the link is down");
  }
}

}  // namespace
}  // namespace faro::detail
