#include <gtest/gtest.h>

#include <algorithm>
#include <boost/multiprecision/cpp_int.hpp>
#include <cstddef>
#include <initializer_list>
#include <random>
#include <string>
#include <string_view>
#include <vector>

#include "jobs/decimal.hpp"
#include "jobs/exact_sum.hpp"
#include "jobs/written_values.hpp"
#include "table/operators/derived_row.hpp"

namespace faro::detail {
namespace {

using Exact = boost::multiprecision::int512_t;
using Random = std::mt19937;

Decimal number(std::string_view text) { return Decimal::parse(text).value(); }

std::string printed(const Decimal& value) { return value.text(); }

std::string order_of(const Decimal& value) {
  Arena arena;
  Column column = Column::make(kBytesType, 1, arena);
  DerivedRow row(&column, arena);
  row.start(0, "");
  add_order(WrittenValue::of(value), row);
  return std::string(*column.as<std::string_view>());
}

std::string sum_of(std::initializer_list<std::string_view> texts) {
  ExactSum sum;
  for (const std::string_view text : texts) sum.add(number(text));
  return printed(sum.total().value());
}

int between(Random& random, int least, int most) { return std::uniform_int_distribution(least, most)(random); }

/// Its digits lie in the `places` places from ten to the `lowest` up.
Decimal random_number(Random& random, int lowest, int places) {
  const int shift = between(random, 0, places - 1);
  Decimal value{0, lowest + shift, between(random, 0, 1) == 1};
  for (int digits = between(random, 0, std::min(places - shift, Decimal::kMostDigits)); digits > 0; --digits) {
    value.digits = 10 * value.digits + static_cast<unsigned>(between(random, 0, 9));
  }
  return value;
}

/// As a multiple of ten to the `lowest`.
Exact exactly(const Decimal& value, int lowest) {
  const Exact magnitude = Exact(value.digits) * pow(Exact(10), static_cast<unsigned>(value.exponent - lowest));
  return value.negative ? -magnitude : magnitude;
}

TEST(Decimal, PrintsEachValueInOneWay) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"007", "7"},
      {"-0.0", "0"},
      {" +3.10\t", "3.1"},
      {"-.5", "-0.5"},
      {"5.", "5"},
      {"1.5E3", "1500"},
      {"12e-5", "0.00012"},
      {"1e-300", "1e-300"},
      {"-12.5e300", "-1.25e+301"},
      {"1e999999999", "1e+999999999"},
      {std::string(38, '9'), std::string(38, '9')},
      {std::string(39, '9'), "1e+39"},
      {"0.00" + std::string(39, '3'), "0.00" + std::string(38, '3')},
      {"0." + std::string(39, '5'), "0." + std::string(37, '5') + "6"}};
  for (const auto& [text, expected] : cases) EXPECT_EQ(printed(number(text)), expected) << text;
}

TEST(Decimal, RefusesWhatIsNotWhollyANumber) {
  for (const char* text : {"", "-", ".", "-.", "1,5", "1,200.5", "1.2.3", "1 200", "--1", "4-", "1e", "e5", "0x10",
                           "nan", "infinite", "$3", "1e1000000000"}) {
    EXPECT_FALSE(Decimal::parse(text)) << text;
  }
}

TEST(Decimal, DividesExactlyOrRoundsHalfAway) {
  EXPECT_EQ(printed(number("1").divided_by(8, 17)), "0.125");
  EXPECT_EQ(printed(number("-1").divided_by(8, 2)), "-0.13");
  EXPECT_EQ(printed(number("2").divided_by(3, 17)), "0.66666666666666667");
  EXPECT_EQ(printed(number("18446744073709551614").divided_by(2, 17)), "9223372036854775807");
  EXPECT_EQ(printed(number("0").divided_by(7, 17)), "0");
}

TEST(Decimal, ComparesAndOrdersAndPacksAsExactNumbersDo) {
  constexpr int kLowest = -25;
  Random random(1);
  for (int round = 0; round < 5000; ++round) {
    const int places = between(random, 1, 60);
    const Decimal left = random_number(random, kLowest, places);
    const Decimal right = random_number(random, kLowest, places);
    const int expected = exactly(left, kLowest).compare(exactly(right, kLowest));
    ASSERT_EQ(left <=> right, expected <=> 0) << printed(left) << ' ' << printed(right);
    ASSERT_EQ(order_of(left) <=> order_of(right), expected <=> 0) << printed(left) << ' ' << printed(right);
    ASSERT_TRUE(std::is_eq(number(printed(left)) <=> left)) << printed(left);

    StringWriter packed;
    WrittenValue::of(left).append_to(packed);
    WrittenValue::of(std::nullopt).append_to(packed);
    const std::string padded = std::string(packed.view()) + std::string(kRecordPadding, ' ');
    const char* at = padded.data();
    ASSERT_EQ(printed(load_cell<WrittenValue>(at).number()), printed(left));
    ASSERT_FALSE(load_cell<WrittenValue>(at).is_number());
    ASSERT_EQ(at, padded.data() + packed.size());
  }
}

TEST(ExactSum, KeepsWhatDoublesLose) {
  EXPECT_FALSE(ExactSum().total());
  EXPECT_EQ(sum_of({"0", "0e500"}), "0");
  EXPECT_EQ(sum_of({"0.1", "0.2"}), "0.3");
  EXPECT_EQ(sum_of({"0", "1e-300", "1e-300"}), "2e-300");
  EXPECT_EQ(sum_of({"1e37", "1", "-1e37"}), "1");
  EXPECT_EQ(sum_of({"1.5", "-1.5"}), "0");
  EXPECT_EQ(sum_of({"-1e20", "0.25"}), "-99999999999999999999.75");
  EXPECT_EQ(sum_of({std::string(38, '9'), "0.5"}), "1e+38");
  EXPECT_EQ(sum_of({"1e300", "1"}), "1e+300");
}

TEST(ExactSum, IsExactWithin38PlacesWhereverTheyLie) {
  Random random(2);
  for (int round = 0; round < 1000; ++round) {
    const int lowest = between(random, -60, 60);
    ExactSum sum;
    Exact expected = 0;
    for (int count = between(random, 1, 9); count > 0; --count) {
      const Decimal value = random_number(random, lowest, 37);
      sum.add(value);
      expected += exactly(value, lowest);
    }
    ASSERT_EQ(printed(sum.total().value()), printed(number(fmt::format("{}e{}", expected.str(), lowest))));
  }
}

TEST(ExactSum, RoundsAlikeInAnyOrderAndGrouping) {
  Random random(3);
  for (int round = 0; round < 1000; ++round) {
    std::vector<Decimal> values(12);
    for (Decimal& value : values) value = random_number(random, -50, 120);
    ExactSum whole;
    for (const Decimal& value : values) whole.add(value);

    std::ranges::shuffle(values, random);
    std::vector<ExactSum> parts(6);
    for (const Decimal& value : values) parts[random() % parts.size()].add(value);
    ExactSum merged;
    for (const ExactSum& part : parts) merged.merge(part);
    ASSERT_EQ(printed(merged.total().value()), printed(whole.total().value()));
  }
}

TEST(WholeNumbers, AreExactlyThoseOfDigitsAndAddUpAsOthersDo) {
  Random random(1);
  ExactSum quick;
  ExactSum general;
  for (int round = 0; round < 20000; ++round) {
    std::string text = between(random, 0, 2) == 0 ? "-" : "";
    const int digits = between(random, 0, 12);
    for (int digit = 0; digit < digits; ++digit) text += static_cast<char>('0' + between(random, 0, 9));
    if (!text.empty() && round % 2 == 0) text[random() % text.size()] = static_cast<char>(random());
    const std::string_view rest = std::string_view(text).substr(text.starts_with('-') ? 1 : 0);

    const bool is_whole = !rest.empty() && rest.find_first_not_of("0123456789") == std::string::npos;
    const std::optional<std::int64_t> whole = parse_integer(text);
    ASSERT_EQ(whole.has_value(), is_whole) << text;
    if (!is_whole) continue;
    EXPECT_EQ(std::to_string(*whole), printed(number(text)));
    quick.add(*whole);
    general.add(number(text));
  }
  EXPECT_EQ(printed(quick.total().value()), printed(general.total().value()));
}

}  // namespace
}  // namespace faro::detail
