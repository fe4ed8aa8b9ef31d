#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <cstdint>
#include <string>
#include <utility>
#include <vector>

#include "base/checksum.hpp"
#include "base/sizes.hpp"

namespace faro::detail {

/// What a checkpoint compares with an earlier run's. The first facts are kept whole, so that a message can say which
/// has changed. The rest, of which there may be millions, become one that holds their hash.
class Facts {
 public:
  void add(std::string fact) {
    if (kept_bytes_ < kMostKeptBytes) {
      kept_bytes_ += fact.size();
      kept_.push_back(std::move(fact));
    } else {
      hash_ = checksum(hash_, fact);
      ++hashed_;
    }
  }

  [[nodiscard]] std::vector<std::string> list() const {
    std::vector<std::string> all = kept_;
    if (hashed_ != 0) all.push_back(fmt::format("{} more, that hash to {:016x}", hashed_, hash_));
    return all;
  }

 private:
  /// A checkpoint stores the result, so this never changes.
  static constexpr std::size_t kMostKeptBytes = 256 * kKiB;

  std::vector<std::string> kept_;
  std::size_t kept_bytes_ = 0;
  std::uint64_t hashed_ = 0;
  std::uint64_t hash_ = 0;
};

}  // namespace faro::detail
