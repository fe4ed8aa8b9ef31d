// Each operator keeps the least cap, with one key or one window that is larger than it.
#include <gtest/gtest.h>

#include <string>

#include "support/shell.hpp"

namespace faro::test {
namespace {

class QueryCap : public testing::Test {
 protected:
  /// `hot` is 80 MB of one key `k`. It has the numbers from 1 to 400000 as `n`, and as the 191 characters of `s`.
  QueryCap() {
    shell_output(directory_, R"(seq 400000 | awk 'BEGIN {print "k,n,s"} {printf "hot,%d,x%0190d\n", $1, $1}' >hot)");
    directory_.write("few", "k,v\nhot,1\nhot,2\ncold,3\n");
  }

  void expect_within_cap(const std::string& query, const std::string& row) const {
    directory_.write("query", query);
    const ShellResult result =
        shell(directory_, "faro sql -f query --table hot=hot --table few=few --memory 64M --threads 4");
    ASSERT_EQ(result.status, 0) << query << '\n' << result.err;
    EXPECT_LE(result.peak_mib, 64) << query;
    EXPECT_EQ(result.out.substr(result.out.find('\n') + 1), row + '\n') << query;
  }

  const TemporaryDirectory directory_;
};

TEST_F(QueryCap, AnAggregateHoldsNoGroup) {
  expect_within_cap(
      "select k, count(distinct s), sum(n), right(max(s), 6), right(arg_min(s, n), 2) from hot group by k",
      "hot,400000,80000200000,400000,01");
  expect_within_cap("select median(n), right(median(s), 6), median(distinct n // 2) from hot group by k",
                    "200000.5,200000,100000.0");
}

TEST_F(QueryCap, DistinctAndSortHoldNoRows) {
  expect_within_cap("select count(*), sum(length(s)) from (select distinct k, s from hot) t", "400000,76400000");
  expect_within_cap("select right(min(s), 6) from (select s from hot order by s desc limit 99999) t", "300002");
}

TEST_F(QueryCap, AJoinHoldsNeitherSide) {
  expect_within_cap("select count(*), sum(length(s)), sum(v) from hot full join few using (k)",
                    "800001,152800000,1200003");
  expect_within_cap("select count(*), sum(length(s)) from few left join hot on few.k = hot.k and n % 2 = v",
                    "200002,38200000");
  expect_within_cap("select count(*) from hot a join hot b using (s)", "400000");
  expect_within_cap("select count(*) from few where not exists (select 1 from hot where k = few.k and length(s) < v)",
                    "3");
}

TEST_F(QueryCap, AWindowHoldsNoPartition) {
  expect_within_cap(R"(
    select sum(place), min(total), count(later), sum(length(s))
    from (select s, rank() over w as place, sum(n) over (partition by k) as total, lead(s, 300000) over w as later
          from hot window w as (partition by k order by n desc)) t)",
                    "80000200000,80000200000,100000,76400000");
}

TEST_F(QueryCap, AWindowHoldsNoFrame) {
  expect_within_cap(R"(
    select count(*) filter (where right(low, 6)::bigint = greatest(n - 350000, 1))
    from (select n, min(s) over (order by n rows 350000 preceding) as low from hot) t)",
                    "400000");
  expect_within_cap(R"(
    select count(*) filter (where rest = 80000200000 - n * (n - 1) // 2), count(spread)
    from (select n, sum(n::double) over w as rest, stddev(n) over w as spread
          from hot window w as (order by n rows between current row and unbounded following)) t)",
                    "400000,399999");
}

TEST_F(QueryCap, ExpressionsThatSwellRowsAreComputedInParts) {
  expect_within_cap("select sum(length(repeat(s, 200))) from hot where n <= 4000", "152800000");
  expect_within_cap("select count(*) from (select unnest(string_split(s, '')) from hot where n <= 20000) t", "3820000");
}

}  // namespace
}  // namespace faro::test
