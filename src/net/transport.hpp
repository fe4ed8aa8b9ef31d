#pragma once

#include <cstddef>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace faro::detail {

/// Point-to-point messages between ranks. No call blocks, and one thread at a time makes them all.
///
/// Messages from one rank to another arrive in the order they were sent. Chunks carry shuffle data into memory that
/// the receiver named beforehand, and are matched by tag.
class Transport {
 public:
  /// The largest tag that MPI promises, less the one that messages use.
  static constexpr int kTags = 32767;

  /// MPI counts in an int. This leaves room for an envelope.
  static constexpr std::size_t kMostBodyBytes = 2'000'000'000;

  struct Message {
    int sender = 0;
    std::string bytes;
  };

  virtual ~Transport() = default;

  [[nodiscard]] virtual int rank() const = 0;
  [[nodiscard]] virtual int size() const = 0;
  /// False once the caller's program has shut down what it rests on.
  [[nodiscard]] virtual bool is_usable() const { return true; }

  virtual void send(int peer, std::string message) = 0;
  [[nodiscard]] virtual std::optional<Message> receive() = 0;

  /// The memory must stay in place until progress() has called `done`.
  virtual void send_chunk(int peer, int tag, std::string_view bytes, std::function<void()> done) = 0;
  virtual void receive_chunk(int peer, int tag, std::span<char> into, std::function<void(std::size_t size)> done) = 0;

  /// Moves transfers on, and returns whether any ended.
  virtual bool progress() = 0;
  [[nodiscard]] virtual bool has_unfinished_transfers() const = 0;
};

}  // namespace faro::detail
