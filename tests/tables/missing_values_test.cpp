#include <fmt/format.h>

#include <string>

#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

using MissingValues = ToolFixture;
using MissingKeys = ToolFixture;
using Extremes = ToolFixture;

TEST_F(MissingValues, MarkersCostOnlyTheirOwnCell) {
  const std::string readings = "site,t,g\nNA,1,na\nNA,n/a,2\nNA,#N/A,NULL\nNA,3,None\nNA, nan ,\\N\n";
  EXPECT_EQ(result("group --csv -g site --agg count --agg={sum,count,median,last}:t --agg={max,collect}:g", readings),
            "site,count,sum(t),count(t),median(t),last(t),max(g),collect(g)\nNA,5,4,2,2,3,2,2\n");
  EXPECT_EQ(result("group --csv --agg={count,first}:site", readings), "count(site),first(site)\n5,NA\n");
  for (const char flag : {'n', 'g', 'h'}) {
    EXPECT_EQ(result(fmt::format("sort -s -k 1:{}", flag), "2\nNaN\n-1\nn/a\n"), "NaN\nn/a\n-1\n2\n") << flag;
  }
}

TEST_F(MissingValues, RowsOfOnlyNullsSurviveText) {
  run(R"sh(faro sql "select * from (values ('a', 1), (null, null), ('b', 2)) as t(s, n)" -o in.parquet)sh");
  for (const char* name : {"out.csv", "out.tsv"}) {
    for (const char* columns : {"s, n", "n"}) {
      run(fmt::format(R"(faro sql "select {} from 'in.parquet'" -o {})", columns, name));
      EXPECT_EQ(run(fmt::format(R"(faro sql "select count(*) as a, count(n) as b from '{}'" --to csv)", name)),
                "a,b\n3,2\n");
    }
  }
  expect_refusal(directory_, R"(faro sql "select s from 'in.parquet'" -o out.tsv)", {"null"});
  EXPECT_THAT(warning(R"(printf 'n\n1\n\n2\n' >one.csv; faro sql "select * from 'one.csv'")"),
              testing::HasSubstr("skipped 1 empty row"));
}

TEST_F(MissingValues, NullAddsAMarkerThatMayLookLikeANumber) {
  EXPECT_EQ(result("group --null -990 --agg sum:1", "-990.00\n-99\n-9900\n"), "-9999\n");
  EXPECT_EQ(result("group --null -999 --null . --agg={count,sum,min}:1", "-999\n.\n4\n"), "1\t4\t4\n");
  EXPECT_EQ(result("group --null '?' --agg collect:1", "?\nNA\n"), "NA\n");
  EXPECT_EQ(result("sort --null 999 -k 1:n", "5\n999\n"), "999\n5\n");
  expect_refusal(directory_, "faro sort --null 999 -k1,1n in", {"FIELD:FLAGS"});
}

TEST_F(MissingValues, AnAbsentMemberIsNullButAPathThatNoRecordHasIsAnError) {
  EXPECT_EQ(
      result("group --jsonl -g .a.b --agg count --agg sum:.n --sorted", "{\"a\":{\"b\":1}}\n{\"a\":2,\"n\":3}\n{}\n"),
      "{\"a.b\":null,\"count\":2,\"sum(n)\":3}\n{\"a.b\":1,\"count\":1,\"sum(n)\":null}\n");
  run(R"(seq -f '{"n":%g}' 3000 >in; echo '{"rare":1}' >>in)");
  EXPECT_EQ(run(fmt::format("ranks 2 faro sort --jsonl -k .rare:nr in {} | sed -n 1p", kScattered)), "{\"rare\":1}\n");
  for (const char* command :
       {"sort -k .rear", "distinct -k .rear", "group --agg sum:.rear", "group -g .rear --agg count", "join -j .rear in",
        "partition --parts 2 -k .rear -o parts/", "check -k .rear"}) {
    expect_refusal(directory_, fmt::format("faro {} --jsonl --skip-bad in {}", command, kScattered),
                   {".rear", "no record"});
  }
  EXPECT_EQ(result("sort --jsonl -k .any", ""), "");
}

TEST_F(MissingValues, PythonsSpellingsAreRead) {
  const std::string padding(300, ' ');
  const std::string lines =
      "{\"x\":Infinity}\n{\"x\":1e300}\n{\"x\":NaN}\n{\"x\":-Infinity," + padding + "\"y\":[NaN]}\n";
  EXPECT_EQ(result("group --jsonl --agg={count,min,max,sum,median}:.x", lines),
            R"json({"count(x)":3,"min(x)":-Infinity,"max(x)":Infinity,"sum(x)":null,"median(x)":1e+300})json"
            "\n");
  const std::string order = "Na\n-I\n1e\nIn\n";
  EXPECT_EQ(run("faro sort --jsonl -k .x in | cut -c6-7"), order);
  EXPECT_EQ(run("faro distinct --jsonl -k .x --sorted --match-missing in | cut -c6-7"), order);
  EXPECT_EQ(result("group --agg={sum,mean}:1", "inf\n2\n"), "Infinity\tInfinity\n");
}

TEST_F(MissingValues, NothingHasACountOfZero) {
  EXPECT_EQ(result("group --agg count --agg={sum,distinct}:1", ""), "0\t\t0\n");
  EXPECT_EQ(result("group --csv --agg count --agg max:a", "a\n"), "count,max(a)\n0,\n");
  EXPECT_EQ(result("group --jsonl --agg count --agg={collect,min}:.a", ""),
            "{\"count\":0,\"collect(a)\":[],\"min(a)\":null}\n");
  directory_.write("in", "x\ny\n");
  EXPECT_EQ(run("faro group --agg count --agg sum:1 --skip-bad in 2>&1"), "0\t\nfaro: skipped 2 bad records\n");
  EXPECT_EQ(result("group -g 1 --agg count", ""), "");
}

TEST_F(MissingKeys, MatchNothingInAJoin) {
  directory_.write("a", "k,j,a\n,1,p\n,1,q\nNA,1,r\nx,,s\n");
  directory_.write("b", "k,j,b\n,1,t\nNA,1,u\nx,,v\n");
  const auto join = [&](const char* options) {
    return run(fmt::format("faro join --csv -j k,j --sorted a b {} | sed 1d", options));
  };
  EXPECT_EQ(join(""), "NA,1,r,u\n");
  EXPECT_EQ(join("-a 1 -a 2"), ",1,p,\n,1,q,\n,1,,t\nNA,1,r,u\nx,,s,\nx,,,v\n");
  EXPECT_EQ(join("--semi"), "NA,1,r\n");
  EXPECT_EQ(join("-v 2"), ",1,t\nx,,v\n");
  EXPECT_EQ(join("--null NA"), "");
  EXPECT_EQ(join("--match-missing"), ",1,p,t\n,1,q,t\nNA,1,r,u\nx,,s,v\n");
  EXPECT_EQ(run("faro join -t, -j 1,2 a b | wc -l"), "5\n") << "without names, as in GNU join";
  directory_.write("json", "{\"k\":null}\n{}\n{\"k\":\"\"}\n{\"k\":NaN}\n{\"k\":\"null\"}\n");
  EXPECT_EQ(run("faro join --jsonl -j .k --semi json json"), "{\"k\":\"null\"}\n");
}

TEST_F(MissingKeys, AreNoCopiesOfEachOther) {
  const std::string rows = "k,j,n\n,,1\na,,2\n,,3\na,,4\n";
  EXPECT_EQ(result("distinct --csv -k k,j --input-order", rows), "k,j,n\n,,1\na,,2\n,,3\n");
  EXPECT_EQ(result("distinct --csv -k k --keep last --count --sorted", rows), "count,k,j,n\n1,,,1\n1,,,3\n2,a,,4\n");
  EXPECT_EQ(result("distinct --csv -k k --match-missing --sorted", rows), "k,j,n\n,,1\na,,2\n");
  run("(echo k,n; seq -f ,%g 5000) >in");
  expect_same(fmt::format("ranks 2 faro distinct --csv -k k in {} | sort", kScattered), "sort in");
}

TEST_F(Extremes, OfTimesAreByInstantAndKeepTheirSpelling) {
  EXPECT_EQ(
      result("group --agg={min,max}:1", "2024-03-01T01:00:00+02:00\n2024-02-29 23:30\nNA\n2024-02-29T23:30:00.50Z\n"),
      "2024-03-01T01:00:00+02:00\t2024-02-29T23:30:00.50Z\n");
  EXPECT_EQ(result("group --agg={min,max}:1", "23:59:60\n09:05\n"), "09:05\t23:59:60\n");
  EXPECT_EQ(result("group --jsonl --agg max:.d", "{\"d\":\"1999-12-31\"}\n{\"d\":\"1999-12\"}\n"),
            "{\"max(d)\":\"1999-12-31\"}\n");
  run("seq 0 3000 | sed 's/.*/2001-01-01 + & days/' | date -uf - '+%w\t%F' >in");
  expect_same(fmt::format("ranks 2 faro group -g 1 --agg max:2 --sorted in {}", kScattered), "tail -7 in | sort");
}

TEST_F(Extremes, RefuseWhatIsNoTimeOrCannotBeCompared) {
  expect_refusal(directory_, "echo 05/01/2024 | faro group --agg max:1", {"as ISO writes them"});
  directory_.write("in", "a\t2023-02-29\n");
  expect_refusal(directory_, "faro group --agg min:2 in", {"in:1", "2023-02-29"});
  directory_.write("in", "a\t2023-02-28\na\t0\n");
  expect_refusal(directory_, "faro group -g 1 --agg min:2 in", {"field 2", "'a", "cannot be compared"});
}

}  // namespace
}  // namespace faro::test
