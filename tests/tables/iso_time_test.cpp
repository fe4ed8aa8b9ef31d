#include "columns/parse_value.hpp"

#include <fmt/format.h>
#include <gtest/gtest.h>

#include <array>
#include <ctime>
#include <random>
#include <string>

namespace faro::test {
namespace {

using detail::IsoTime;

std::string reprinted(const std::string& text) {
  const std::optional<IsoTime> time = IsoTime::parse(text);
  return time ? time->text() : "";
}

TEST(IsoTimes, PrintAsTheyWereWritten) {
  for (const std::string text : {"0000-01-01T00:00+23:59", "9999-12-31 23:59:60.999999999-2359", "2024-02",
                                 "2024-02-29", "00:00:00.10-00", "23:59Z"}) {
    EXPECT_EQ(reprinted(text), text);
  }
}

TEST(IsoTimes, AreStrict) {
  for (const char* text : {"", "2024", "2023-02-29", "2024-13-01", "2024-1-01", "2024-01T10:00", "2024-01-01T", "24:00",
                           "10:00:00.", "10:00:00.1234567890", "10:00+1", "2024-01-01Z"}) {
    EXPECT_FALSE(IsoTime::parse(text)) << text;
  }
}

TEST(IsoTimes, AreInTheOrderOfTheirInstants) {
  std::mt19937 random(1);
  const auto spelt = [&](std::time_t instant) {
    const int hours = static_cast<int>(random() % 25) - 12;
    const std::time_t local = instant + 3600 * hours;
    std::tm parts{};
    std::array<char, 32> text{};
    const std::size_t size = std::strftime(text.data(), text.size(), "%FT%T", gmtime_r(&local, &parts));
    return std::bit_cast<detail::Int128>(
        IsoTime::parse(fmt::format("{}{:+03}:00", std::string_view(text.data(), size), hours)).value());
  };
  for (int round = 0; round < 2000; ++round) {
    const std::time_t instant = 3 * static_cast<std::time_t>(random()) - 6'000'000'000;
    ASSERT_TRUE(spelt(instant) < spelt(instant + 1)) << instant;
  }
}

}  // namespace
}  // namespace faro::test
