#pragma once

#include <cstdint>
#include <stdexcept>
#include <string>

namespace faro {

/// What has to change for a failed job to succeed.
enum class ErrorKind : std::uint8_t {
  kBadUsage,     ///< An argument, a setting, or the order of the calls.
  kBadData,      ///< The content of an input.
  kIo,           ///< A file, a disk or the network.
  kOutOfMemory,  ///< The cap, or the host's memory, is too small.
  kCancelled,    ///< Nothing: the job was told to stop.
  kUserCode,     ///< A function or a command that the caller gave.
  kInternal,     ///< faro itself.
};

/// Every failure that faro reports. An action throws it on every rank, with the same kind and message.
class Error : public std::runtime_error {
 public:
  explicit Error(const std::string& message, ErrorKind kind = ErrorKind::kUserCode)
      : std::runtime_error(message), kind_(kind) {}

  [[nodiscard]] ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

/// Thrown by a caller's function to say that the same task may succeed if it is tried again. It is, up to the
/// setting `task.max_attempts`, and on another rank where there is one.
class TransientError : public Error {
 public:
  using Error::Error;
};

}  // namespace faro
