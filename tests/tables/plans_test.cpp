// Joins of many inputs, the order of results, and how much each command shuffles.
#include <fmt/format.h>

#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

class Plans : public ToolFixture {
 protected:
  /// One of the totals in the metrics of `faro ARGUMENTS`, whose result goes to `out/`.
  [[nodiscard]] long total(const std::string& name, const std::string& arguments) const {
    const std::string metrics =
        run(fmt::format("faro {} -o out/ --overwrite --metrics metrics; cat metrics", arguments));
    return std::stol(metrics.substr(metrics.find(':', metrics.find('"' + name + '"')) + 1));
  }
};

using JoinOfMany = Plans;

TEST_F(JoinOfMany, GivesEachCombinationWithOrWithoutALimit) {
  directory_.write("a", "x\t1\ny\t2\n");
  directory_.write("b", "y\t3\nz\t4\n");
  directory_.write("c", "y\t5\nx\t6\ny\t7\n");
  for (const std::string join : {"faro join --sorted ", "faro join --sorted --limit 9 "}) {
    EXPECT_EQ(run(join + "a b c"), "y\t2\t3\t5\ny\t2\t3\t7\n");
    EXPECT_EQ(run(join + "--outer -e 0 a b c"), "x\t1\t0\t6\ny\t2\t3\t5\ny\t2\t3\t7\nz\t0\t4\t0\n");
    EXPECT_EQ(run(join + "--outer b a a b"), "x\t\t1\t1\t\ny\t3\t2\t2\t3\nz\t4\t\t\t4\n");
  }
  EXPECT_EQ(run("faro join --outer a b c -o out/ --verbose 2>&1 | grep -c 'info: shuffle '"), "1\n");
  expect_refusal(directory_, "faro join -a 1 a b c", {"two inputs", "--outer"});
}

TEST_F(JoinOfMany, AgreesWithJoinsOfTwo) {
  run("for step in 2 3 5; do seq 900 | awk -v s=$step '{ print $1 * s % 700 \"\\t\" s \":\" $1 }' >in$step; done");
  for (const char* kind : {"", "--outer -e -"}) {
    const std::string model = fmt::format("faro join {0} in2 in3 | faro join {0} - in5 | sort", kind);
    expect_same(fmt::format("ranks 2 faro join {} in2 in3 in5 {} | sort", kind, kScattered), model);
    expect_same(fmt::format("faro join {} in2 in3 in5 --limit 9999 {} | sort", kind, kScattered), model);
  }
}

TEST_F(JoinOfMany, KeepsNamesApartAndMissingKeysUnmatched) {
  directory_.write("a.csv", "id,n\n1,a\n,b\n");
  directory_.write("b.csv", "n,id\nc,1\nd,\n");
  for (const std::string limit : {"", "--limit 9"}) {
    EXPECT_EQ(run("faro join -j id --outer a.csv b.csv a.csv " + limit + " | sed 1d | sort"),
              ",,,b\n,,d,\n,b,,\n1,a,c,a\n");
  }
  EXPECT_EQ(run("faro join -j id a.csv b.csv a.csv --to tsv"), "id\tn\tn_2\tn_3\n1\ta\tc\ta\n");
  EXPECT_EQ(result("join --jsonl -j .k in in", "{\"k\":1}\n"),
            "{\"input1\":{\"k\":1},\"input2\":{\"k\":1},\"input3\":{\"k\":1}}\n");
}

TEST_F(JoinOfMany, AnEmptyInputKeepsItsColumn) {
  run("printf 'x\\t1\\n' >a; printf 'y\\t2\\n' >b; touch empty");
  EXPECT_EQ(run("faro join --outer -e 0 --sorted a empty b"), "x\t1\t0\t0\ny\t0\t0\t2\n");
  EXPECT_EQ(run("faro join -a 2 -e 0 empty b"), "y\t0\t2\n");
  EXPECT_EQ(run("faro join a empty b"), "");
  EXPECT_EQ(run("faro join --outer --sorted --to csv a empty b"),
            "column1,column2,column2_2,column2_3\nx,1,,\ny,,,2\n");
}

TEST_F(Plans, DistinctKeepsTheHighestOrLowestAndOfEqualOnesTheFirst) {
  const std::string rows = "a\t\t0\nb\t9\t1\na\t-1\t2\nb\t10\t3\nb\t1e1\t4\nc\t\t5\nc\t\t6\na\t-2\t7\n";
  EXPECT_EQ(result("distinct -k 1 --keep max:2", rows), "a\t-1\t2\nb\t10\t3\nc\t\t5\n");
  EXPECT_EQ(result("distinct -k 1 --keep min:2", rows), "b\t9\t1\nc\t\t5\na\t-2\t7\n");
  EXPECT_EQ(result("distinct -k 1 --keep max:2", "a\t2024-01-01T12:00:00+05:00\na\t2024-01-01T08:00:00Z\n"),
            "a\t2024-01-01T08:00:00Z\n");
  expect_refusal(directory_, "faro distinct --keep max: in", {"max:FIELD"});
}

TEST_F(Plans, PercentilesInterpolate) {
  EXPECT_EQ(result("group --agg={p0,p50,p90,p99.5,p100}:1", "30\n\n3\n"), "3\t16.5\t27.3\t29.865\t30\n");
  expect_refusal(directory_, "faro group --agg p101:1 in", {"p0 to p100"});
}

TEST_F(Plans, StreamWithoutAReducerShufflesNothing) {
  run("seq 3000 >in");
  EXPECT_EQ(total("shuffle_records_written", fmt::format("stream --mapper 'tr 1 x' in {}", kScattered)), 0);
  expect_same("cat out/part-*", "tr 1 x <in");
  expect_refusal(directory_, "faro stream --mapper cat --combiner cat in", {"--reducer"});
}

TEST_F(Plans, RecordsThatAreOnlyChosenStayInInputOrder) {
  run("seq 2000 | awk '{ print $1 * 7919 % 301 \"\\t\" $1 }' >in; seq 0 3 300 >thirds");
  for (const auto& [job, model] : {std::pair("distinct -k 1 in", "!seen[$1]++"),
                                   {"join --semi in thirds", "$1 % 3 == 0"},
                                   {"join -v 2 thirds in --set join.broadcast_size=0", "$1 % 3"}})
    expect_same(fmt::format("ranks 3 faro {} {}", job, kScattered), fmt::format("awk '{}' in", model));
}

TEST_F(Plans, RecordsThatAreOnlyChosenAreNotShuffled) {
  run("seq 300 | awk '{ printf \"%d\\t%01000d\\n\", $1, $1 }' >in");
  for (const std::string job : {"distinct -k 1 in", "join --semi in in"})
    EXPECT_LT(total("shuffle_bytes_written", job + " --set shuffle.compress=none"), 50'000) << job;
}

TEST_F(Plans, AFilterOnTheSmallerSideKeepsMostOfTheLargerOutOfItsShuffle) {
  run("seq 0 39999 | awk 'BEGIN { print \"k,v\" } { print $1 % 4000 \",\" $1 }' >large.csv");
  run("seq 0 3999 | awk 'BEGIN { print \"k,tag\" } { print $1 \",\" $1 % 10 }' >small.csv");
  const auto query = [](const char* join) {
    return fmt::format(
        "sql \"select v from 'large.csv' l {} 'small.csv' s on l.k = s.k and tag = 3\" --set join.broadcast_size=0",
        join);
  };
  EXPECT_LT(total("shuffle_records_written", query("join")), 5000);
  expect_same("grep -hv v out/part-* | sort -n", "seq 3 10 39999");
  expect_same(fmt::format("ranks 3 faro {} {} | grep -v v | sort -n", query("join"), kScattered), "seq 3 10 39999");
  EXPECT_EQ(total("shuffle_records_written", query("left join")), 40'400);
}

TEST_F(Plans, ALargerSideThatAFilterShrinksKeepsMostOfTheOtherOutOfItsShuffle) {
  run("seq 0 39999 | awk 'BEGIN { print \"k,tag\" } { print $1 \",\" $1 % 100 }' >large.csv");
  run("seq 0 19999 | awk 'BEGIN { print \"k\" } { print }' >small.csv");
  const std::string query =
      "sql \"select k from 'large.csv' join 'small.csv' using (k) where tag = 3\" --set join.broadcast_size=0";
  EXPECT_LT(total("shuffle_records_written", query), 2000);
  expect_same("grep -hv k out/part-* | sort -n", "seq 3 100 19999");
}

TEST_F(Plans, ConditionsThatKeepAllOfTheLargerSideDoNotCostTheSmallerItsBroadcast) {
  run("seq 0 99999 | awk 'BEGIN { print \"k,a,b\" } { print $1 % 10000 \",1,1\" }' >large.csv");
  run("seq 0 9999 | awk 'BEGIN { print \"k,t\" } { print $1 \",\" $1 }' >small.csv");
  EXPECT_EQ(total("shuffle_records_written",
                  "sql \"select k from 'large.csv' join 'small.csv' using (k) where t < 100 and a = 1 and b = 1\" "
                  "--set join.broadcast_size=20K"),
            100);
}

TEST_F(Plans, ATableThatIsReadAgainForItsKeysIsCountedOnceAndStillSkipsBadRecords) {
  run("seq 0 9999 | awk 'BEGIN { print \"k\" } { print $1 % 200 }' >large.csv");
  run("seq 0 199 | awk 'BEGIN { print \"k,w,z\" } { print $1 \",\" $1 % 9 \",1\" }' >small.csv");
  const auto query = [](const char* condition) {
    return fmt::format(
        "sql --skip-bad --type z=int \"select sum(n * z) from (select * from 'small.csv' where {}) s "
        "join (select k, count(*) n from 'large.csv' group by 1) g using (k)\"",
        condition);
  };
  EXPECT_THAT(run("faro " + query("w = 2") + " --explain"), testing::HasSubstr("Semi join"));
  EXPECT_EQ(total("records_in", query("w = 2")), total("records_in", query("w = 2 limit 999")));
  run("echo 12,x,oops >>small.csv");
  EXPECT_EQ(run("faro " + query("w::int = 2") + " 2>log | tail -n 1"), "1100\n");
}

TEST_F(Plans, AJoinThatKeepsFewRowsBuildsItsBroadcastTableInFewTasks) {
  run("seq 0 39999 | awk 'BEGIN { print \"k,v,tag\" } { print $1 % 200 \",\" $1 \",\" $1 % 101 }' >large.csv");
  run("(echo k; seq 0 199) >small.csv");
  const auto query = [](const char* condition) {
    return fmt::format(
        "sql \"select v from 'large.csv' join 'small.csv' using (k) where {}\" --threads 1 "
        "--set input.split_size=10K",
        condition);
  };
  const long every_split = total("tasks", query("true"));
  EXPECT_LT(total("tasks", query("tag = 3")), every_split - 30) << "of the 48 that join";
  expect_same("grep -hv v out/part-* | sort -n", "seq 3 101 39999");
  // With a table that does not fit, the task sorts all of its partitions.
  expect_same(
      fmt::format("ranks 2 faro {} --set shuffle.spill.force_records=97 | grep -v v | sort -n", query("tag = 3")),
      "seq 3 101 39999");
}

TEST_F(Plans, ALeftJoinBroadcastsASmallSideAndSplitsAHotKey) {
  run("seq 6000 | awk '{ print ($1 % 10 ? \"hot\" : $1) \"\\t\" $1 }' >large; printf 'hot\\ta\\n10\\tb\\n7\\tc\\n' "
      ">small");
  run("seq 6000 | awk '{ print ($1 % 10 ? 100 + $1 % 900 : $1) \"\\t\" $1 }' >even");
  const std::string model = "join -t $'\\t' -a 1 -o auto <(sort large) <(sort small) | sort";
  EXPECT_EQ(total("shuffle_records_written", "join -a 1 large small"), 3);
  expect_same("sort out/part-*", model);

  // The keys are of one length, so only the hot one differs.
  const std::string shuffled =
      " small --set input.split_size=2K --set shuffle.partition_size=4K --set join.broadcast_size=0";
  const long even = total("tasks", "join -a 1 even" + shuffled);
  EXPECT_GT(total("tasks", "join -a 1 large" + shuffled), even);
  expect_same("sort out/part-*", model);
}

}  // namespace
}  // namespace faro::test
