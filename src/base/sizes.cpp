#include "base/sizes.hpp"

#include <fmt/format.h>

#include <array>
#include <cctype>
#include <charconv>
#include <cmath>
#include <string_view>

#include "faro/error.hpp"
#include "faro/settings.hpp"

namespace faro {

std::uint64_t parse_size(std::string_view text) {
  double number = -1;
  const char* const end = text.data() + text.size();
  std::string unit(std::from_chars(text.data(), end, number, std::chars_format::fixed).ptr, end);
  for (char& letter : unit) letter = static_cast<char>(std::toupper(static_cast<unsigned char>(letter)));

  const std::size_t power = unit.empty() ? std::string::npos : std::string_view("KMGTP").find(unit.front());
  if (power != std::string::npos) {
    number = std::ldexp(number, 10 * static_cast<int>(power + 1));
    unit.erase(0, unit.ends_with("IB") ? 2 : 1);
  }
  constexpr double kLimit = 0x1p62;
  if (!(unit.empty() || unit == "B") || !(number >= 0 && number < kLimit)) {
    throw Error(fmt::format("'{}' is not a size, such as 512M or 1.5G", text), ErrorKind::kBadUsage);
  }
  return static_cast<std::uint64_t>(number);
}

std::string detail::describe_size(std::uint64_t bytes) {
  if (bytes < kKiB) return fmt::format("{} B", bytes);
  constexpr std::array kUnits = {"KiB", "MiB", "GiB", "TiB", "PiB"};
  auto amount = static_cast<double>(bytes) / kKiB;
  std::size_t unit = 0;
  for (; amount >= kKiB && unit + 1 < kUnits.size(); ++unit) amount /= kKiB;
  return fmt::format("{:.1f} {}", amount, kUnits.at(unit));
}

std::string detail::counted(std::uint64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string detail::memory_option(std::uint64_t bytes) { return fmt::format("{}M", divide_up(bytes, kMiB)); }

}  // namespace faro
