#pragma once

#include <stdexcept>

namespace faro {

/// Every failure that faro reports. An action throws it on every rank, with the same message.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// Thrown by a caller's function to say that the same task may succeed if it is tried again. It is, up to the
/// setting `task.max_attempts`, and on another rank where there is one.
class TransientError : public Error {
 public:
  using Error::Error;
};

}  // namespace faro
