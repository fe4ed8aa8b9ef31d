#include "base/child_process.hpp"

#include <fcntl.h>
#include <poll.h>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstring>
#include <filesystem>
#include <utility>
#include <vector>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

constexpr const char* kShell = "/bin/sh";
constexpr std::size_t kTailBytes = 2048;
/// What a pipe holds by default, so that one read empties it.
constexpr std::size_t kPipeBytes = 65536;
/// An exit cannot be polled for on older kernels. It usually comes just after the output ends.
constexpr int kWaitMilliseconds = 50;
constexpr int kLastWaitMilliseconds = 1;

/// With these, a command that uses MPI itself would take itself for one of this job's ranks.
bool is_launchers(std::string_view variable) {
  constexpr auto kPrefixes = std::to_array<std::string_view>(
      {"OMPI_", "ORTE_", "PRTE_", "PMIX_", "PMI_", "HYDI_", "HYDRA_", "MPI_LOCAL", "SLURM_STEP_NUM_TASKS="});
  return std::ranges::any_of(kPrefixes, [&](std::string_view prefix) { return variable.starts_with(prefix); });
}

std::vector<char*> child_environment() {
  std::vector<char*> variables;
  for (char** variable = environ; *variable != nullptr; ++variable) {
    if (!is_launchers(*variable)) variables.push_back(*variable);
  }
  variables.push_back(nullptr);
  return variables;
}

void close_in_child_from(int first, posix_spawn_file_actions_t& actions) {
#if __GLIBC_PREREQ(2, 34)
  posix_spawn_file_actions_addclosefrom_np(&actions, first);
#else
  // faro opens its own files close-on-exec, so this is for those of MPI and of the caller. The child ignores a
  // descriptor that has been closed in the meantime.
  std::error_code ignored;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd", ignored)) {
    const int descriptor = std::stoi(entry.path().filename());
    if (descriptor >= first) posix_spawn_file_actions_addclose(&actions, descriptor);
  }
#endif
}

/// `streams` become its first descriptors. A `group` of zero is a new one.
pid_t spawn_shell(const char* command, std::span<const int> streams, pid_t group) {
  const std::vector<char*> variables = child_environment();
  const std::array<const char*, 4> arguments = {"sh", "-c", command, nullptr};

  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  int next = 0;
  for (const int stream : streams) posix_spawn_file_actions_adddup2(&actions, stream, next++);
  close_in_child_from(next, actions);

  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  sigset_t signals;
  sigemptyset(&signals);
  posix_spawnattr_setsigmask(&attributes, &signals);
  sigfillset(&signals);
  posix_spawnattr_setsigdefault(&attributes, &signals);
  posix_spawnattr_setpgroup(&attributes, group);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETPGROUP | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);

  pid_t child = 0;
  const int error =
      posix_spawn(&child, kShell, &actions, &attributes, const_cast<char* const*>(arguments.data()), variables.data());
  posix_spawnattr_destroy(&attributes);
  posix_spawn_file_actions_destroy(&actions);
  if (error != 0) throw IoError("start", kShell, error);
  return child;
}

void kill_and_reap(pid_t child) {
  kill(child, SIGKILL);
  while (waitpid(child, nullptr, 0) < 0 && errno == EINTR) {
  }
}

/// The result of a call that may have found nothing ready.
std::size_t moved_bytes(ssize_t result, std::string_view action) {
  if (result < 0 && errno != EAGAIN && errno != EINTR) throw IoError(action, "a command", errno);
  return static_cast<std::size_t>(std::max<ssize_t>(result, 0));
}

}  // namespace

void ChildProcess::Descriptor::close() {
  if (number_ >= 0) ::close(std::exchange(number_, -1));
}

ChildProcess::Pipe::Pipe() {
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) throw IoError("make", "a pipe", errno);
  reader.adopt(ends[0]);
  writer.adopt(ends[1]);
}

ChildProcess::Group::Group()
    : leader(spawn_shell("trap '' HUP INT TERM; read -r _; kill -s KILL 0", std::array{lifeline.reader.get()}, 0)) {
  lifeline.reader.close();
}

ChildProcess::Group::~Group() {
  kill(-leader, SIGKILL);
  if (command != 0) kill_and_reap(command);
  kill_and_reap(leader);
}

ChildProcess::ChildProcess(const std::string& command) {
  const std::array streams = {input_.reader.get(), output_.writer.get(), errors_.writer.get()};
  group_.command = spawn_shell(command.c_str(), streams, group_.leader);
  output_.writer.close();
  errors_.writer.close();
  for (const Descriptor* end : {&input_.writer, &output_.reader, &errors_.reader}) {
    fcntl(end->get(), F_SETFL, O_NONBLOCK);
  }
}

ChildProcess::Moved ChildProcess::exchange(std::string_view input, std::span<char> output) {
  // poll() passes over a negative descriptor.
  std::array<pollfd, 3> ends = {{{input.empty() ? -1 : input_.writer.get(), POLLOUT, 0},
                                 {output_.reader.get(), POLLIN, 0},
                                 {errors_.reader.get(), POLLIN, 0}}};
  const bool is_silent = output_.reader.get() < 0 && errors_.reader.get() < 0;
  if (poll(ends.data(), ends.size(), is_silent ? kLastWaitMilliseconds : kWaitMilliseconds) < 0 && errno != EINTR) {
    throw IoError("wait for", "a command", errno);
  }
  Moved moved;
  if (ends[0].revents != 0) moved.input_bytes = moved_bytes(write(ends[0].fd, input.data(), input.size()), "write to");
  if (ends[1].revents != 0) moved.output_bytes = read_some(output_.reader, output);
  look_for_exit();
  if (ends[2].revents != 0 || is_finished()) read_errors();
  return moved;
}

std::size_t ChildProcess::read_some(Descriptor& from, std::span<char> into) {
  if (from.get() < 0) return 0;
  const ssize_t result = read(from.get(), into.data(), into.size());
  if (result == 0) from.close();
  return moved_bytes(result, "read from");
}

void ChildProcess::read_errors() {
  std::array<char, kPipeBytes> bytes;
  const std::string_view text(bytes.data(), read_some(errors_.reader, bytes));
  error_tail_ += text.substr(text.size() - std::min(text.size(), kTailBytes));
  if (error_tail_.size() > kTailBytes) error_tail_.replace(0, error_tail_.size() - kTailBytes, "...");
}

void ChildProcess::look_for_exit() {
  if (status_) return;
  int status = 0;
  const pid_t ended = waitpid(group_.command, &status, WNOHANG);
  if (ended == 0) return;
  group_.command = 0;
  if (ended < 0)
    fail(kBadUsage, "cannot learn a command's exit status: SIGCHLD is ignored, or something else waits for children");
  status_ = status;
}

std::string ChildProcess::failure() const {
  const int status = status_.value_or(0);
  if (WIFSIGNALED(status))
    return fmt::format("was ended by signal {} ({})", WTERMSIG(status), strsignal(WTERMSIG(status)));
  return status == 0 ? "" : fmt::format("exited with status {}", WEXITSTATUS(status));
}

}  // namespace faro::detail
