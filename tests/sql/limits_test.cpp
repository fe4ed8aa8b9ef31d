// A query that is just inside a stated limit runs, and one that is far past it is refused.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sql/answers.hpp"
#include "support/ranks.hpp"

namespace faro::test {
namespace {

class Limits : public testing::Test {
 protected:
  /// In each copy, {0} is its number from 1, and {1} the number before that.
  static std::string repeated(const std::string& pattern, int count) {
    std::string text;
    for (int copy = 1; copy <= count; ++copy) text += fmt::format(fmt::runtime(pattern), copy, copy - 1);
    return text;
  }

  /// The last row, or else the error.
  std::string result_of(const std::string& query) const {
    Answer answer;
    run_ranks(1, {}, [&](Context& context) { answer = answer_of(context, directory_, query); });
    return answer.lines.empty() ? answer.error : answer.lines.back();
  }

  void expect_refused(const std::string& query, const std::string& message) const {
    EXPECT_THAT(result_of(query), testing::HasSubstr(message)) << query.substr(0, 80);
  }

  const TemporaryDirectory directory_;
};

TEST_F(Limits, Length) {
  EXPECT_EQ(result_of("select length('" + std::string(1'000'000, 'a') + "')"), "1000000");
  expect_refused("select '" + std::string(1 << 20, 'a') + "'", "the query is over 1");
  EXPECT_EQ(result_of("select x in (0" + repeated(",{0}", 20'000) + ") from (values (20000)) v(x)"), "true");
  expect_refused("select 1 in (0" + repeated(",{0}", 25'000) + ")", "over 50000 words and signs");
}

TEST_F(Limits, Nesting) {
  EXPECT_EQ(result_of("select " + repeated("abs(", 190) + "-1" + repeated(")", 190)), "1");
  EXPECT_EQ(result_of("select x" + repeated("+x", 590) + " from (values (1)) v(x)"), "591");
  EXPECT_EQ(result_of(repeated("select * from (", 140) + "select 1" + repeated(") t", 140)), "1");
  const int far = 5000;
  for (const std::string& query :
       {"select " + repeated("(", far) + "1" + repeated(")", far), "select 1" + repeated("+1", far),
        "select " + repeated("not ", far) + "true", "select " + repeated("- ", far) + "1",
        "select 1" + repeated("::int", far), "select 1" + repeated(" is null", far),
        "select 1" + repeated(" union all select 1", far),
        "select 1 from t" + repeated(" join t on true and true", far),
        "select " + repeated("case when true then ", far) + "1" + repeated(" end", far),
        "select " + repeated("array[", far) + "1" + repeated("]", far),
        repeated("select * from (", far) + "select 1" + repeated(") t", far)})
    expect_refused(query, "nested over 600 deep");
}

TEST_F(Limits, ConditionsInARowAreNotNested) {
  EXPECT_EQ(result_of("select x from (values (0), (3000)) v(x) where x < 0" + repeated(" or x = {0}", 3000)), "3000");
  EXPECT_EQ(result_of("select case" + repeated(" when x = {0} then {1}", 2000) + " end from (values (2000)) v(x)"),
            "1999");
}

TEST_F(Limits, Aliases) {
  EXPECT_EQ(result_of("select a50 from (select 0 as a0" + repeated(", a{1} + 1 as a{0}", 50) + ") t"), "50");
  expect_refused("select 0 as a0" + repeated(", a{1} + 1 as a{0}", 100), "aliases name each other over 60 deep");
  expect_refused("select 0 as a0" + repeated(", a{1} + a{1} as a{0}", 50), "over 200000 parts");
}

TEST_F(Limits, ExpressionsThatDouble) {
  expect_refused(
      "select " + repeated("(", 40) + "x" + repeated(" between true and true)", 40) + " from (values (true)) v(x)",
      "100000");
  EXPECT_EQ(result_of("with t0 as (select * from (values (1)) v(x))" +
                      repeated(", t{0} as (select x + x as x from t{1})", 40) + " select x from t40 where x > 0"),
            "1099511627776");
}

TEST_F(Limits, Plans) {
  const std::string first = "with t0 as (select 1 as x)";
  expect_refused(first + repeated(", t{0} as (select * from t{1} union all select * from t{1})", 40) + " table t40",
                 "5000");
  expect_refused(first + repeated(", t{0} as (select distinct x from t{1})", 1000) + " table t1000", "500");
  expect_refused(first + " select 1 from t0" + repeated(", t0 a{0}", 5000), "500");
  EXPECT_EQ(result_of(first + " select count(*) from t0 a0" + repeated(" join t0 a{0} on a{0}.x = a{1}.x", 40)), "1");
}

TEST_F(Limits, Values) {
  expect_refused("select " + repeated("list_value(", 70) + "1" + repeated(")", 70), "64");
  expect_refused("select regexp_matches('a', '" + repeated("\\pL{{1000}}", 20) + "')", "too large");
  const std::string wide = directory_.write("wide.csv", "c0" + repeated(",c{0}", 4096) + "\n0" + repeated(",1", 4096));
  expect_refused("select c0 from '" + wide + "'", "a table may have 4096");
}

}  // namespace
}  // namespace faro::test
