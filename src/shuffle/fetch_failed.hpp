#pragma once

#include <fmt/format.h>

#include <string_view>

#include "base/ids.hpp"
#include "faro/error.hpp"

namespace faro::detail {

/// A map output is missing or damaged. It is that map task's fault, not the reader's.
class FetchFailed : public Error {
 public:
  FetchFailed(ShuffleId shuffle, int map, std::string_view cause)
      : Error(fmt::format("cannot fetch the output of map task {} of shuffle {}: {}", map, shuffle, cause),
              ErrorKind::kIo),
        output_{shuffle, map} {}

  [[nodiscard]] MapOutputId output() const { return output_; }

 private:
  MapOutputId output_;
};

}  // namespace faro::detail
