#pragma once

#include <sys/types.h>

#include <cstddef>
#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace faro::detail {

/// `sh -c COMMAND`, with pipes for its three streams. It has no other descriptor of this process, none of a launcher's
/// environment, and default signal dispositions. Its process group ends when this object or this process does, even
/// by SIGKILL. For one thread.
class ChildProcess {
 public:
  struct Moved {
    std::size_t input_bytes = 0;
    std::size_t output_bytes = 0;
  };

  explicit ChildProcess(const std::string& command);

  /// Gives the command some of `input`, and takes some of its output, as far as it is ready to. Waits only briefly.
  [[nodiscard]] Moved exchange(std::string_view input, std::span<char> output);
  void close_input() { input_.writer.close(); }

  /// Whether it has failed, or has succeeded and its output has ended. It need not have read all its input.
  [[nodiscard]] bool is_finished() const { return status_ && (*status_ != 0 || output_.reader.get() < 0); }
  /// Once it is finished: empty after success, or else such as "exited with status 3".
  [[nodiscard]] std::string failure() const;
  /// The last few KiB of its standard error.
  [[nodiscard]] const std::string& error_tail() const { return error_tail_; }

 private:
  class Descriptor {
   public:
    Descriptor() = default;
    Descriptor(const Descriptor&) = delete;
    Descriptor& operator=(const Descriptor&) = delete;
    ~Descriptor() { close(); }

    /// Negative once it is closed.
    [[nodiscard]] int get() const { return number_; }
    void adopt(int number) { number_ = number; }
    void close();

   private:
    int number_ = -1;
  };

  struct Pipe {
    Pipe();

    Descriptor reader;
    Descriptor writer;
  };

  /// Its leader is a shell that kills the group once `lifeline` closes. The leader is reaped last, so the group's
  /// number cannot pass to a stranger.
  struct Group {
    Group();
    Group(const Group&) = delete;
    Group& operator=(const Group&) = delete;
    ~Group();

    Pipe lifeline;
    pid_t leader = 0;
    /// Zero if there is none to reap.
    pid_t command = 0;
  };

  [[nodiscard]] static std::size_t read_some(Descriptor& from, std::span<char> into);
  void read_errors();
  void look_for_exit();

  /// Its reading end stays open here too, so a command that stops reading raises no SIGPIPE in this process.
  Pipe input_;
  Pipe output_;
  Pipe errors_;
  Group group_;
  std::optional<int> status_;
  std::string error_tail_;
};

}  // namespace faro::detail
