#include <fmt/format.h>

#include <cstddef>
#include <random>
#include <string>
#include <string_view>

#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

using namespace std::string_literals;
using testing::HasSubstr;

class Tables : public ToolFixture {
 protected:
  /// Rows of a key, a small number that may be empty, and the row's own number.
  void write_rows(const std::string& name, int rows, unsigned keys) {
    std::string text;
    for (int row = 0; row < rows; ++row) {
      const std::size_t key = random_() % keys;
      const int amount = static_cast<int>(random_() % 40) - 10;
      text += fmt::format("k{}\t{}\t{}\n", key, amount % 7 == 0 ? "" : std::to_string(amount), row);
    }
    directory_.write(name, text);
  }

  std::mt19937 random_{1};
};

using Group = Tables;
using Join = Tables;
using Distinct = Tables;
using Shuffle = Tables;
using Partition = Tables;

TEST_F(Group, AgreesWithAwkByHashAndBySort) {
  write_rows("in", 3000, 200);
  run(R"(awk -F'\t' -v OFS='\t' '{ n[$1]++ } $2 != "" {
           if (!c[$1]++) lo[$1] = hi[$1] = first[$1] = $2
           if ($2 < lo[$1]) lo[$1] = $2; if ($2 > hi[$1]) hi[$1] = $2
           s[$1] += $2; last[$1] = $2; d[$1] += !seen[$1, $2]++; all[$1] = all[$1] (c[$1] > 1 ? "," : "") $2 }
         END { for (k in n) print k, n[k], c[k], s[k], lo[k], hi[k], first[k], last[k], d[k], all[k] }' in | sort >model)");
  const std::string folds = "group -g 1 --agg=count --agg={count,sum,min,max}:2 --sorted in ";
  const std::string values = folds + "--agg={first,last,distinct,collect}:2 ";
  expect_same("faro " + folds, "cut -f1-6 model");
  expect_same(fmt::format("ranks 3 faro {}{}", folds, kScattered), "cut -f1-6 model");
  expect_same("faro " + values, "cat model");
  expect_same(fmt::format("ranks 3 faro {}{}", values, kScattered), "cat model");
}

TEST_F(Group, TakesAnyNumberOfColumns) {
  const std::string row = run("seq -s'\t' 20");
  for (const int columns : {1, 2, 9, 20}) {
    EXPECT_EQ(result(fmt::format("group $(seq -f --agg=sum:%g {})", columns), row + row),
              run(fmt::format("seq -s'\t' 2 2 {}", 2 * columns)));
  }
}

TEST_F(Group, ComputesInDecimalAndLeavesOutEmptyCells) {
  EXPECT_EQ(result("group -g 1 --agg={sum,mean,median,min,max}:2 --sorted",
                   "a\t0.1\na\t 0.20 \nb\t10\nb\t-1e1\nb\t2\nb\t \nc\t\n"),
            "a\t0.3\t0.15\t0.15\t0.1\t0.2\nb\t2\t0.66666666666666667\t2\t-10\t10\nc\t\t\t\t\t\n");
  EXPECT_EQ(result("group -g 1 --agg={first,distinct,collect}:2", "c\t\n"), "c\t\t0\t\n");
}

TEST_F(Group, KeepsTheFieldsOfAKeyApart) {
  EXPECT_EQ(result("group -g 1,2 --agg count --sorted", "ab\tc\na\tbc\na\0\tb\na\t\0b\na\1\t\na\tbc\n"s),
            "a\t\0b\t1\na\tbc\t2\na\0\tb\t1\na\1\t\t1\nab\tc\t1\n"s);
  EXPECT_EQ(result("group -z -t: -g 2 --agg first:1", "x\ny:k\0"s), "k:x\ny\0"s);
}

TEST_F(Group, NamesAndQuotesCsvColumns) {
  EXPECT_EQ(result("group --csv -g city --agg count --agg sum:2 --agg={last,collect}:note --sorted",
                   "\xEF\xBB\xBF"
                   "City,\"a,b\",note\r\n\"x,y\",1,\"5\"\"\"\r\n\r\n\"x,y\",2,\"p\nq\"\r\nz,3,one"),
            "City,count,\"sum(a,b)\",last(note),collect(note)\n\"x,y\",2,3,\"p\nq\",\"5\"\",p\nq\"\nz,1,3,one,one\n");
  EXPECT_EQ(result("group --csv --agg sum:b", "a,b\n1,\n"), "sum(b)\n\"\"\n");
  EXPECT_EQ(result("group --csv -g a --agg count", "a,b\n"), "a,count\n");
  EXPECT_EQ(result("group --csv -g a --agg sum:b", ""), "");
}

TEST_F(Group, WritesJsonInTheOrderOfSort) {
  EXPECT_EQ(result("group --jsonl -g .u.id --agg={sum,collect}:.n --sorted", R"({"u":{"id":1},"n":"2"}
{"u":{"id":"1"},"n":null}
{"n":0.5,"u":{"id":1.0}}
)"),
            R"json({"u.id":1,"sum(n)":2.5,"collect(n)":["2",0.5]}
{"u.id":"1","sum(n)":null,"collect(n)":[]}
)json");
  run(R"(printf '{"k":%s}\n' 12 7 -3 0 0.5 1e+50 null true false '"a"' '"a b"' '"\\"' '"\n"' '"\u0001"' '""' [1] {} >in)");
  expect_same(R"(faro group --jsonl -g .k --agg count --sorted in | sed 's/,"count":1//; s/1e50/1e+50/')",
              "faro sort --jsonl -k .k in");
}

TEST_F(Group, PlacesABadRecordOrSkipsAllOfIt) {
  directory_.write("in", "a\t1\tx\na\t1,5\ty\na\t4\n");
  expect_refusal(directory_, "faro group -g 1 --agg sum:2 in", {"in:2", "'1,5'", "--decimal-comma"});
  expect_refusal(directory_, "faro group -g 1 --agg last:3 in",
                 {"in:3", "no field 3", "--skip-bad drops such records"});
  EXPECT_EQ(run("faro group -g 1 --agg count --agg median:2 --agg collect:3 --skip-bad in 2>&1"),
            "a\t1\t1\tx\nfaro: skipped 2 bad records\n");
}

TEST_F(Group, KeepsALongLineInOnePart) {
  run("seq 30000 | awk '{ print $1 % 2 \"\\t\" $1 }' >in");
  run(fmt::format("faro group -g 1 --agg collect:2 --sorted in -o out/ --metrics m.json {}", kScattered));
  EXPECT_EQ(run("awk 1 out/part-*"), run("printf '0\t'; seq -s, 2 2 30000; printf '1\t'; seq -s, 1 2 30000"));
  EXPECT_THAT(directory_.read("m.json"), HasSubstr("\"records_out\": 2,"));
}

TEST_F(Join, AgreesWithGnuJoin) {
  write_rows("a", 400, 300);
  write_rows("b", 300, 300);
  run("printf 'k1\nk2\t2\t3\t4\n\t1\t2\n' >>a; awk -F'\t' -v OFS='\t' '{ print $3, $1, $2 }' b >c");
  const std::string sorted = "<(sort -t'\t' -sk1,1 a) <(sort -t'\t' -sk2,2 c)";
  for (const char* options : {"", "-e NA", "-a 1", "-a 2 -e NA", "-a 1 -a 2 -e NA"}) {
    expect_same(fmt::format("faro join -2 2 {} --sorted a c {}", options, kScattered),
                fmt::format("join -t'\t' -o auto -2 2 {} {}", options, sorted));
  }
  expect_same("ranks 2 faro join a b | sort", "join -t'\t' -o auto <(sort a) <(sort b) | sort");
}

TEST_F(Join, SelectsRecordsAsTheyAre) {
  directory_.write("a", "n,id\r\n\"x\",1\r\ny,2\r\nz,1\r\n");
  directory_.write("b", "id,m\n1,p\n1,q\n3,r\n");
  EXPECT_EQ(run("faro join --csv -j id --semi a b"), "n,id\r\n\"x\",1\r\nz,1\r\n");
  EXPECT_EQ(run("faro join --csv -j id -v 1 a b"), "n,id\r\ny,2\r\n");
  EXPECT_EQ(run("faro join --csv -j id -v 2 a b"), "id,m\n3,r\n");
  EXPECT_EQ(run("faro join -t, -1 2 -v 1 -v 2 --sorted a b"), "y,2\r\n3,r\n");
}

TEST_F(Join, JoinsHeadersAndJson) {
  directory_.write("a", "n,x,y\n1,\"p,q\",r\n2,s,t\n");
  directory_.write("b", "y,x,m\n\"r\",\"p,q\",\"u\nv\"\n");
  EXPECT_EQ(run("faro join --csv -j x,y -a 1 -e 'no,ne' --sorted a b"),
            "x,y,n,m\n\"p,q\",r,1,\"u\nv\"\ns,t,2,\"no,ne\"\n");
  EXPECT_EQ(run("faro join --csv -j x -a 2 /dev/null b"), "x,,y,m\n\"p,q\",,\"r\",\"u\nv\"\n");
  EXPECT_EQ(
      run(R"(faro join --jsonl -1 .a -2 .b -a 2 --sorted <(echo '{"a":1.0}') <(echo '{"b":"1"}'; echo '{"b":1}'))"),
      R"({"left":{"a":1.0},"right":{"b":1}}
{"left":null,"right":{"b":"1"}}
)");
}

TEST_F(Distinct, KeepsTheRightCopyInEachOrder) {
  write_rows("in", 2000, 300);
  const std::string first = "awk '!seen[$1]++' in";
  const std::string last = "tac in | awk '!seen[$1]++' | tac";
  const std::string counted = " | awk 'NR == FNR { n[$1]++; next } { print n[$1] \"\\t\" $0 }' in -";
  const auto distinct = [](const char* options) {
    return fmt::format("faro distinct {} -k 1 in {}", kScattered, options);
  };
  expect_same(distinct("| sort"), first + " | sort");
  expect_same(distinct("--sorted"), first + " | sort");
  expect_same("ranks 2 " + distinct("--input-order"), first);
  expect_same(distinct("--keep last --input-order"), last);
  expect_same(distinct("--keep last --sorted"), last + " | sort");
  expect_same(distinct("--count --sorted"), first + " | sort" + counted);
  expect_same(distinct("--count --keep last --input-order"), last + counted);
}

TEST_F(Distinct, ComparesWholeRecordsAsTheirFormatHasThem) {
  EXPECT_EQ(result("distinct --input-order", "b\n\na\r\nb\n\na"), "b\n\na\r\na\n");
  EXPECT_EQ(result("distinct --csv --comment '#' --sorted", "#c\nx,y\n\"a\",1\na,1\n\"a,1\"\n"),
            "#c\nx,y\n\"a\",1\n\"a,1\"\n");
  EXPECT_EQ(result("distinct --csv --count", "x\na\na\n"), "count,x\n2,a\n");
  EXPECT_EQ(result("distinct --jsonl -k . --count", "{\"a\":1}\n{ \"a\": 1.0 }\n"),
            "{\"count\":2,\"record\":{\"a\":1}}\n");
  EXPECT_EQ(result("distinct --fixed 2:1 --sorted", "b1a2b1a1"), "a1a2b1");
  EXPECT_EQ(result("distinct --fixed 2:1 -k 1 --sorted", "b1a2b1a1"), "a2b1");
}

TEST_F(Distinct, PlacesOrSkipsABadRecord) {
  directory_.write("in", "{\"a\":1}\n[\n{\"a\":1}\n");
  for (const std::string options : {"", "-k .a", "-k .a --input-order"}) {
    expect_refusal(directory_, "faro distinct --jsonl in " + options, {"in:2", "not JSON"});
    EXPECT_EQ(run("faro distinct --jsonl in --skip-bad 2>&1 " + options), "{\"a\":1}\nfaro: skipped 1 bad record\n");
  }
}

TEST_F(Shuffle, FollowsItsSeedAlone) {
  run("(echo '#c'; echo n; seq 3000) >in");
  const std::string shuffle = "faro shuffle --header --comment '#' in ";
  const std::string seeded = run(shuffle + "--seed 1 | tee out");
  EXPECT_EQ(run("sed 2q out; sed 1,2d out | sort -n"), directory_.read("in"));
  EXPECT_EQ(run(fmt::format("ranks 3 {} --seed 1 {}", shuffle, kScattered)), seeded);
  EXPECT_NE(run(shuffle + "--seed 2"), seeded);
  const std::string unseeded = run("ranks 2 " + shuffle + "| tee out");
  EXPECT_EQ(run("sed 2q out; sed 1,2d out | sort -n"), directory_.read("in"));
  EXPECT_NE(run(shuffle), unseeded);
}

TEST_F(Partition, GivesAKeyOnePartInEveryRun) {
  write_rows("in", 2000, 100);
  run(
      fmt::format("faro partition --parts 3 -k 1 in -o plain/ && tac in >reversed && "
                  "ranks 2 faro partition --parts 3 -k 1 --sort-by 3:n reversed -o sorted/ {}",
                  kScattered));
  EXPECT_EQ(run("diff -r plain sorted; ls plain | wc -l"), "4\n");
  expect_same("sort plain/*", "sort in");
  EXPECT_EQ(run("for part in plain/*; do cut -f1 $part | sort -u; done | sort | uniq -d"), "");
}

TEST_F(Partition, DealsEvenlyWithoutAKey) {
  EXPECT_EQ(result("partition --parts 3 --csv -o out/", "n\n1\n2\n3\n4\n"), "");
  EXPECT_EQ(run("cat out/*"), "n\n1\n4\nn\n2\nn\n3\n");
  expect_refusal(directory_, "faro partition --parts 2 --sort-by 1:n in -o bad/", {"in:1", "'n'"});
}

TEST_F(Tables, WarnOfWhatLooksMisread) {
  run("printf 'a;b|c\n1;2\n' >semi; printf 'Report,,\na,b,c\n' >title; printf 'a,b\n1,2\n' >in.csv");
  EXPECT_THAT(warning("faro group --csv -g 1 --agg count semi"), HasSubstr("-t ';'"));
  EXPECT_THAT(warning("faro distinct --csv -k 1 title"), HasSubstr("--skip-lines"));
  EXPECT_THAT(warning("faro group -g 1 --agg count in.csv"), HasSubstr("--csv"));
  EXPECT_THAT(warning("printf 'a\nb\tc\n' | faro join - <(echo a)"), HasSubstr(":2: the record has 2 fields"));
  directory_.write("quoted", "Al,5\" tall,1\nBo,\"Portland, ME\",2\n");
  for (const std::string command :
       {"group -g 3 --agg count", "distinct -k 1", "join in.csv", "partition -k 1 --parts 2 -o parts/"}) {
    EXPECT_THAT(warning("faro " + command + " -t, quoted"), HasSubstr("quoted:2: a field starts with a quote"));
  }
  EXPECT_EQ(warning("faro group -q -g 1 --agg count in.csv"), "");
  EXPECT_EQ(warning("faro join --csv in.csv in.csv"), "");
  EXPECT_EQ(warning("faro distinct --csv -k 'a;b|c' semi"), "");
}

TEST_F(Tables, TextForANumberSuggestsAHeaderOnlyInTheFirstLineOfATable) {
  directory_.write("headed", "city\tamount\nOslo\t2\n");
  expect_refusal(directory_, "faro group -g 1 --agg sum:2 headed", {"headed:1", "give --header"});
  expect_refusal(directory_, "faro sort --csv --no-header -t '\\t' -k 2n headed", {"headed:1", "give --header"});
  directory_.write("later", "Oslo\t2\nRome\tmany\n");
  expect_refusal(directory_, "faro group -g 1 --agg sum:2 later", {"later:2", "not a number", "--null 'many'"});
  directory_.write("json", "{\"amount\":\"many\"}\n");
  expect_refusal(directory_, "faro group --jsonl --agg sum:.amount json", {"json:1", "not a number", "--null 'many'"});
  EXPECT_THAT(shell(directory_, "faro group -g 1 --agg sum:2 later").err,
              testing::Not(testing::AnyOf(HasSubstr("--header"), HasSubstr("--skip-bad"))));
}

TEST_F(Tables, AQuoteThatSwallowsRowsIsNeitherCountedNorSkipped) {
  directory_.write("in", "id,name\n1,\"abc\n2,n\n3,\"x\"\n4,y\n");
  for (const std::string command : {"group --agg count", "group --agg count:id", "distinct", "shuffle", "sort -k id"}) {
    for (const std::string option : {"", " --skip-bad"}) {
      expect_refusal(directory_, fmt::format("faro {} --csv in{}", command, option),
                     {"in:2", "3 lines", "cannot be skipped"});
    }
  }
  directory_.write("in", "id,name\nx,\"two\nlines\"\n4,y\n");
  EXPECT_EQ(run("faro group --csv --agg sum:id --skip-bad -q in"), "sum(id)\n4\n");
}

TEST_F(Tables, NameTheCureForAnArrayAndForOddColumnNames) {
  directory_.write("array", "[\n{\"a\":1}\n]\n");
  expect_refusal(directory_, "faro group --jsonl --agg count array", {"array is one JSON array", "jq -c '.[]'"});
  directory_.write("in", "\"City, State\",2024\n\"Portland, OR\",3\n");
  expect_refusal(directory_, "faro group --csv --agg sum:2024 in", {"' 2024'"});
  EXPECT_EQ(run("faro group --csv -g 'City, State' --agg 'sum: 2024' in"),
            "\"City, State\",sum(2024)\n\"Portland, OR\",3\n");
  directory_.write("in", "\"gene\"\t\"n\"\n");
  expect_refusal(directory_, "faro group --header -g gene --agg count in", {"--csv"});
}

TEST_F(Tables, RefuseWhatTheyCannotHonour) {
  directory_.write("in", "a\tb\n");
  const std::pair<const char*, const char*> refusals[] = {{"group -g 1 in", "--agg"},
                                                          {"group --agg avg:2 in", "mean"},
                                                          {"group --agg sum in", "sum:2"},
                                                          {"group --header --agg sum:3 in", "only 2"},
                                                          {"group --fixed 4:1 --agg count in", "--fixed"},
                                                          {"join in", "two inputs"},
                                                          {"join - -", "standard input"},
                                                          {"join -1 1,2 in in", "2 fields"},
                                                          {"join -a 1 -v 2 in in", "only one of"},
                                                          {"join --semi -e NA in in", "-e"},
                                                          {"join --header -v 1 -v 2 in in", "one header"},
                                                          {"join --jsonl in in", "path"},
                                                          {"distinct --sorted --input-order in", "only one of"},
                                                          {"distinct --keep both in", "'both'"},
                                                          {"distinct -t, in", "-t"},
                                                          {"distinct --fixed 4:1 -k 2 in", "KEY"},
                                                          {"shuffle --skip-bad in", "--skip-bad"},
                                                          {"partition -k 1 in -o out/", "--parts"}};
  for (const auto& [arguments, word] : refusals) expect_refusal(directory_, "faro "s + arguments, {word});
}

TEST(KeylessCommands, RefuseATitleAndAnIndentedDocument) {
  const TemporaryDirectory directory;
  directory.write("titled", "Report 2024\nid,price\n1,3\n");
  directory.write("indented", "[\n  1\n]\n");
  for (const std::string command : {"faro sort", "faro shuffle", "faro partition --parts 1"}) {
    EXPECT_NE(shell(directory, command + " --csv titled").err.find("--skip-lines"), std::string::npos) << command;
    EXPECT_EQ(shell(directory, command + " --jsonl indented").status, 2) << command;
  }
}

}  // namespace
}  // namespace faro::test
