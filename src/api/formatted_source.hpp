#pragma once

#include "faro/format.hpp"

namespace faro::detail {

/// A source whose format is known before it is planned, so that an output of another format is refused before the work.
class FormattedSource {
 public:
  virtual ~FormattedSource() = default;
  [[nodiscard]] virtual Format::Kind format_kind() const = 0;
  /// Once it is prepared: how many bytes its records have for certain, with their terminators.
  [[nodiscard]] virtual std::uint64_t least_bytes() const = 0;
};

}  // namespace faro::detail
