#include <gtest/gtest.h>

#include <string>

#include "base/same_text.hpp"
#include "columns/print_value.hpp"

namespace faro::detail {
namespace {

TEST(SameText, SeesADifferenceAtAnyByteOfAnySize) {
  for (std::size_t size = 0; size <= 20; ++size) {
    const std::string text(size, 'a');
    EXPECT_TRUE(same_text(text, std::string(size, 'a')));
    EXPECT_FALSE(same_text(text, text + 'a'));
    for (std::size_t at = 0; at < size; ++at) {
      std::string other = text;
      other[at] = 'b';
      EXPECT_FALSE(same_text(text, other)) << other;
    }
  }
}

TEST(PrintInteger, GivesTheDigitsOfEveryLengthWhereverABufferEnds) {
  StringWriter out;
  std::string expected;
  for (int round = 0; round < 20; ++round) {
    for (std::int64_t power = 1; power < 1'000'000'000'000; power *= 10) {
      for (const std::int64_t number : {power - 1, power, power + round, -power}) {
        out.append_in_place<kMostPrintedBytes>([number](char* at) { return print_integer(at, number); });
        expected += std::to_string(number);
      }
    }
  }
  EXPECT_EQ(out.view(), expected);
}

}  // namespace
}  // namespace faro::detail
