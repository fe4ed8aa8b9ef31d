#pragma once

#include <functional>
#include <string>

#include "faro/error.hpp"

namespace faro::test {

/// The message of the Error that `action` throws, or "no error".
[[nodiscard]] inline std::string error_of(const std::function<void()>& action) {
  try {
    action();
  } catch (const Error& error) {
    return error.what();
  }
  return "no error";
}

}  // namespace faro::test
