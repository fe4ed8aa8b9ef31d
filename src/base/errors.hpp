#pragma once

#include <fmt/format.h>

#include <exception>
#include <string>
#include <string_view>
#include <utility>

#include "faro/error.hpp"

namespace faro::detail {

using enum ErrorKind;

/// A system call on a file failed.
class IoError : public Error {
 public:
  /// Reads as "cannot ACTION PATH: REASON".
  IoError(std::string_view action, std::string_view path, int error_number);

  [[nodiscard]] int error_number() const { return error_number_; }
  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] bool is_lack_of_room() const;

 private:
  std::string path_;
  int error_number_;
};

/// Bytes that faro stored are not what it wrote.
class CorruptData : public Error {
 public:
  explicit CorruptData(const std::string& message) : Error(message, kIo) {}
};

/// Unwinds a task whose result is no longer wanted. No std::exception, so that a caller's handler lets it pass.
struct TaskCancelled {};

template <class... Arguments>
[[noreturn]] void fail(ErrorKind kind, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(fmt::format(format, std::forward<Arguments>(arguments)...), kind);
}

[[noreturn]] void report_bug(std::string_view broken_rule);

/// Checks a rule that only a bug in faro can break.
inline void ensure(bool holds, std::string_view rule) {
  if (!holds) report_bug(rule);
}

/// An exception as a value, which can be sent to another rank.
struct Failure {
  ErrorKind kind = kInternal;
  std::string message;

  /// Whether it may be one rank's own, so that a message should name the rank. Bad usage and bad data fail anywhere.
  [[nodiscard]] bool depends_on_rank() const { return kind != kBadUsage && kind != kBadData && kind != kCancelled; }

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& kind& message;
  }
};

/// The exception being handled, whatever its type.
[[nodiscard]] Failure current_failure();

}  // namespace faro::detail
