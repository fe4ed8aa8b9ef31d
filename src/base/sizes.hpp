#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace faro::detail {

constexpr std::uint64_t kCacheLineBytes = 64;
constexpr std::uint64_t kKiB = 1024;
constexpr std::uint64_t kMiB = 1024 * kKiB;
constexpr std::uint64_t kGiB = 1024 * kMiB;

[[nodiscard]] constexpr std::uint64_t divide_up(std::uint64_t amount, std::uint64_t unit) {
  return (amount + unit - 1) / unit;
}

[[nodiscard]] constexpr std::uint64_t round_up(std::uint64_t amount, std::uint64_t unit) {
  return divide_up(amount, unit) * unit;
}

/// For people: "512 B", "1.5 GiB".
[[nodiscard]] std::string describe_size(std::uint64_t bytes);

/// For people: "1 file", "3 files".
[[nodiscard]] std::string counted(std::uint64_t count, std::string_view noun);

/// A value for `--memory` that is at least `bytes`: "200M".
[[nodiscard]] std::string memory_option(std::uint64_t bytes);

}  // namespace faro::detail
