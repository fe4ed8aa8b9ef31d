#include "base/terminal.hpp"

#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cstdio>
#include <mutex>
#include <string>
#include <tuple>

#include "base/host.hpp"

namespace faro::detail {
namespace {

constexpr std::size_t kUsualColumns = 80;
constexpr std::string_view kEraseToEndOfLine = "\x1b[K";

std::mutex error_mutex;
bool is_status_shown = false;

/// In one write, so that the lines of ranks that share a log stay whole. A failure has nowhere to be reported.
void put(const std::string& text) { std::ignore = std::fwrite(text.data(), 1, text.size(), stderr); }

void replace_status(std::string_view text) {
  if (is_status_shown || !text.empty()) put(std::string("\r").append(text).append(kEraseToEndOfLine));
  is_status_shown = !text.empty();
}

}  // namespace

bool has_status_line() { return isatty(STDERR_FILENO) != 0 && environment("TERM") != "dumb"; }

std::size_t terminal_columns() {
  winsize size{};
  return ioctl(STDERR_FILENO, TIOCGWINSZ, &size) == 0 && size.ws_col != 0 ? size.ws_col : kUsualColumns;
}

bool is_in_foreground() {
  const pid_t owner = tcgetpgrp(STDERR_FILENO);
  return owner <= 0 || owner == getpgrp();
}

void show_status_line(std::string_view text) {
  const std::lock_guard lock(error_mutex);
  replace_status(text);
}

void without_status_line(const std::function<void()>& write) {
  const std::lock_guard lock(error_mutex);
  replace_status("");
  write();
}

void write_error_line(std::string_view text) {
  without_status_line([text] { put(std::string(text) + '\n'); });
}

bool is_input_typed() { return isatty(STDIN_FILENO) != 0; }

bool is_output_seen() { return tcgetpgrp(STDOUT_FILENO) != -1; }

bool may_output_meet_errors() {
  struct stat output {};
  struct stat errors {};
  if (fstat(STDOUT_FILENO, &output) != 0 || fstat(STDERR_FILENO, &errors) != 0) return false;
  if (output.st_dev == errors.st_dev && output.st_ino == errors.st_ino) return true;
  const bool is_passed_on = S_ISFIFO(output.st_mode) || S_ISSOCK(output.st_mode) || isatty(STDOUT_FILENO) != 0;
  return is_passed_on && !S_ISREG(errors.st_mode);
}

}  // namespace faro::detail
