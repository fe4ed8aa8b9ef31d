#include "mpi/mpi_transport.hpp"

#include <array>
#include <deque>
#include <limits>
#include <utility>
#include <vector>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr int kMessageTag = Transport::kTags;

void check(int result, std::string_view call) {
  if (result == MPI_SUCCESS) return;
  std::array<char, MPI_MAX_ERROR_STRING> text{};
  int size = 0;
  MPI_Error_string(result, text.data(), &size);
  fail(kIo, "{} failed: {}", call, text.data());
}

int count_of(std::size_t bytes) {
  ensure(bytes <= std::numeric_limits<int>::max(), "a message is under 2 GiB");
  return static_cast<int>(bytes);
}

class MpiTransport final : public Transport {
 public:
  explicit MpiTransport(MPI_Comm communicator) {
    int initialized = 0;
    MPI_Initialized(&initialized);
    if (initialized == 0)
      fail(kBadUsage, "a Context needs MPI to be initialised: call MPI_Init_thread first, or use faro::run");
    // MPI's own check would abort the caller's program.
    if (communicator == MPI_COMM_NULL)
      fail(kBadUsage, "a Context needs a communicator, and this rank's is MPI_COMM_NULL");
    check(MPI_Comm_dup(communicator, &communicator_), "MPI_Comm_dup");
    MPI_Comm_set_errhandler(communicator_, MPI_ERRORS_RETURN);
    MPI_Comm_rank(communicator_, &rank_);
    MPI_Comm_size(communicator_, &size_);
  }
  MpiTransport(const MpiTransport&) = delete;
  MpiTransport& operator=(const MpiTransport&) = delete;

  ~MpiTransport() override {
    if (!is_usable()) return;
    // Requests are left only after MPI itself has failed.
    for (MPI_Request& request : requests_) {
      MPI_Cancel(&request);
      MPI_Request_free(&request);
    }
    MPI_Comm_free(&communicator_);
  }

  [[nodiscard]] int rank() const override { return rank_; }
  [[nodiscard]] int size() const override { return size_; }

  [[nodiscard]] bool is_usable() const override {
    int finalized = 0;
    MPI_Finalized(&finalized);
    return finalized == 0;
  }

  void send(int peer, std::string message) override {
    const auto kept = std::make_shared<std::string>(std::move(message));
    send_chunk(peer, kMessageTag, *kept, [kept] {});
  }

  std::optional<Message> receive() override {
    while (start_receiving()) {
    }
    if (arriving_.empty() || !arriving_.front().whole) return std::nullopt;
    Message message = std::move(arriving_.front().message);
    arriving_.pop_front();
    return message;
  }

  void send_chunk(int peer, int tag, std::string_view bytes, std::function<void()> done) override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Isend(bytes.data(), count_of(bytes.size()), MPI_BYTE, peer, tag, communicator_, &request), "MPI_Isend");
    track(request, [done = std::move(done)](const MPI_Status&) { done(); });
  }

  void receive_chunk(int peer, int tag, std::span<char> into, std::function<void(std::size_t)> done) override {
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Irecv(into.data(), count_of(into.size()), MPI_BYTE, peer, tag, communicator_, &request), "MPI_Irecv");
    track(request, [done = std::move(done)](const MPI_Status& status) { done(size_in(status)); });
  }

  bool progress() override {
    if (requests_.empty()) return false;
    std::vector<int> indexes(requests_.size());
    std::vector<MPI_Status> statuses(requests_.size());
    int count = 0;
    check(MPI_Testsome(static_cast<int>(requests_.size()), requests_.data(), &count, indexes.data(), statuses.data()),
          "MPI_Testsome");
    if (count <= 0) return false;

    // A completion may start new transfers, so the lists are put right first.
    std::vector<Completion> ended;
    for (const int index : std::span(indexes).first(static_cast<std::size_t>(count))) {
      ended.push_back(std::exchange(completions_[static_cast<std::size_t>(index)], nullptr));
    }
    std::erase(requests_, MPI_REQUEST_NULL);
    std::erase(completions_, nullptr);
    for (std::size_t index = 0; index < ended.size(); ++index) ended[index](statuses[index]);
    return true;
  }

  [[nodiscard]] bool has_unfinished_transfers() const override { return !requests_.empty(); }

 private:
  using Completion = std::function<void(const MPI_Status&)>;

  struct Arriving {
    Message message;
    bool whole = false;
  };

  static std::size_t size_in(const MPI_Status& status) {
    int count = 0;
    MPI_Get_count(&status, MPI_BYTE, &count);
    return static_cast<std::size_t>(count);
  }

  void track(MPI_Request request, Completion completion) {
    requests_.push_back(request);
    completions_.push_back(std::move(completion));
  }

  bool start_receiving() {
    int found = 0;
    MPI_Message handle = MPI_MESSAGE_NULL;
    MPI_Status status{};
    // Open MPI looks at the network only after it has found no match, so what has just come takes a second probe.
    for (int probe = 0; probe < 2 && found == 0; ++probe) {
      check(MPI_Improbe(MPI_ANY_SOURCE, kMessageTag, communicator_, &found, &handle, &status), "MPI_Improbe");
    }
    if (found == 0) return false;

    Arriving& arriving = arriving_.emplace_back(Arriving{{status.MPI_SOURCE, std::string(size_in(status), '\0')}});
    std::string& bytes = arriving.message.bytes;
    MPI_Request request = MPI_REQUEST_NULL;
    check(MPI_Imrecv(bytes.data(), count_of(bytes.size()), MPI_BYTE, &handle, &request), "MPI_Imrecv");
    int whole = 0;
    check(MPI_Test(&request, &whole, MPI_STATUS_IGNORE), "MPI_Test");
    arriving.whole = whole != 0;
    if (!arriving.whole) track(request, [&arriving](const MPI_Status&) { arriving.whole = true; });
    return true;
  }

  MPI_Comm communicator_ = MPI_COMM_NULL;
  int rank_ = 0;
  int size_ = 0;
  std::vector<MPI_Request> requests_;
  std::vector<Completion> completions_;
  std::deque<Arriving> arriving_;  // Delivered in this order, though a short message may be whole before a long one.
};

}  // namespace

std::unique_ptr<Transport> make_mpi_transport(MPI_Comm communicator) {
  return std::make_unique<MpiTransport>(communicator);
}

}  // namespace faro::detail
