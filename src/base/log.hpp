#pragma once

#include <fmt/format.h>

#include <memory>
#include <string_view>

namespace spdlog {
class logger;  // NOLINT(readability-identifier-naming): spdlog's name
}  // namespace spdlog

namespace faro::detail {

enum class LogLevel { kDebug, kInfo, kWarning, kError };

/// One rank's log on standard error. Its logger is not registered with spdlog, so a caller's logging is left alone.
/// Any thread may write.
class Log {
 public:
  Log(int rank, LogLevel level);

  template <class... Arguments>
  void write(LogLevel level, fmt::format_string<Arguments...> format, Arguments&&... arguments) const {
    if (level >= level_) write_line(level, fmt::format(format, std::forward<Arguments>(arguments)...));
  }

 private:
  void write_line(LogLevel level, std::string_view message) const;

  LogLevel level_;
  std::shared_ptr<spdlog::logger> logger_;
};

/// Spells control characters as `\xNN`, so that a file's name or content cannot forge a line or drive a terminal.
[[nodiscard]] std::string printable(std::string_view text);

}  // namespace faro::detail
