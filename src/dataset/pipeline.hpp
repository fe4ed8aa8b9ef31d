#pragma once

#include <string>

namespace faro::detail {

/// A node that can name the operators which its tasks run. Its stages are named after them.
class Pipeline {
 public:
  virtual ~Pipeline() = default;
  /// Once it is prepared. Such as `scan a.csv > filter`.
  [[nodiscard]] virtual std::string pipeline() const = 0;
};

}  // namespace faro::detail
