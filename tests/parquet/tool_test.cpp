#include <gmock/gmock.h>

#include <string>

#include "support/shell.hpp"

namespace faro::test {
namespace {

using testing::HasSubstr;

class Parquet : public testing::Test {
 protected:
  Parquet() {
    directory_.write("sales.csv", "id,city,price\n1,Oslo,10\n2,Bergen,9\n3,Oslo,100\n4,,7\n5,Bergen,\n6,,1\n");
    run("faro sql \"select * from 'sales.csv'\" -o sales.parquet");
  }

  std::string run(const std::string& line) const { return shell_output(directory_, line); }
  std::string ids(const std::string& command) const {
    return run(command + " --select id | tail -n +2 | paste -sd' '");
  }
  std::string files_in(const std::string& path) const {
    return run("cd " + path + "; find . -type f | sort | cut -c3-");
  }
  void expect_refused(const std::string& line, const std::string& message) const {
    const ShellResult result = shell(directory_, line);
    EXPECT_GT(result.status, 1) << line;
    EXPECT_THAT(result.err, HasSubstr(message)) << line;
  }

  const TemporaryDirectory directory_;
};

TEST_F(Parquet, IsKnownByItsContentAndComesBackAsItWent) {
  EXPECT_EQ(run("cp sales.parquet plain; faro sql \"select * from 'plain'\""), directory_.read("sales.csv"));
  EXPECT_EQ(run("printf 'PAR1,b\\n1,2\\n' >gene; faro sql \"select b from 'gene'\""), "b\n2\n");
  EXPECT_EQ(run("faro sort -k id sales.csv -o none.parquet --limit 0; faro sort none.parquet"), "id,city,price\n");
  expect_refused("faro sort --csv -k id <sales.parquet", "standard input is Parquet");
}

TEST_F(Parquet, CommandsCompareColumnsByTheirTypes) {
  EXPECT_EQ(ids("faro sort -k price sales.parquet"), "5 6 4 2 1 3\n");
  EXPECT_EQ(ids("faro sort -k 2,2r -k price:nr sales.parquet"), "3 1 2 5 4 6\n");
  EXPECT_EQ(ids("faro sort -u -k city sales.parquet --where 'id > 1'"), "4 2 3\n");
  EXPECT_EQ(ids("faro distinct -k city --keep max:price sales.parquet"), "2 3 4 6\n");
  EXPECT_EQ(ids("faro distinct -k city --match-missing --keep last sales.parquet"), "3 5 6\n");
  EXPECT_EQ(run("faro group -g city --agg count --agg sum:price --sorted sales.parquet"),
            "city,count,sum(price)\n,2,8\nBergen,2,9\nOslo,2,110\n");
  expect_refused("faro sort -k city:V sales.parquet", "city is compared as its type is, text");
  expect_refused("faro sort -k citi sales.parquet", "city");
}

TEST_F(Parquet, JoinsWithText) {
  directory_.write("cities.csv", "city,price\nOslo,3\nTromso,4\n");
  EXPECT_EQ(run("faro join -j city -a 2 --sorted sales.parquet cities.csv"),
            "city,id,price,price_2\nOslo,1,10,3\nOslo,3,100,3\nTromso,,,4\n");
  EXPECT_EQ(ids("faro join -j city -v 1 sales.parquet cities.csv"), "2 4 5 6\n");
  EXPECT_EQ(run("faro join -j city --semi cities.csv sales.parquet"), "city,price\nOslo,3\n");
}

TEST_F(Parquet, ASeedGivesOneOrderAtAnySplits) {
  run("seq 0 3000 | faro sql \"select * from '-'\" -o many.parquet");
  const std::string once = run("faro shuffle --seed 4 many.parquet --threads 1");
  EXPECT_EQ(run("ranks 2 faro shuffle --seed 4 many.parquet --threads 2 --set input.split_size=2K"), once);
  EXPECT_NE(run("faro sort many.parquet"), once);
}

TEST_F(Parquet, CheckFindsDisorderAndLoss) {
  run("faro sort -k price sales.parquet --part-rows 2 -o sorted/; faro check -k price --same-as sales.csv sorted");
  const ShellResult disorder = shell(directory_, "faro check -k price:r sorted");
  EXPECT_EQ(disorder.status, 1);
  EXPECT_THAT(disorder.err, HasSubstr("row 2 is out of order"));
  EXPECT_EQ(shell(directory_, "faro check -k price sorted/part-0000{0,2,1}.parquet").status, 1);
  EXPECT_EQ(shell(directory_, "faro check --any-order --same-as sales.parquet sorted/part-0000{0,1,1}.parquet").status,
            1);
}

TEST_F(Parquet, InspectShowsColumnsAndRowGroups) {
  EXPECT_THAT(
      run("faro inspect sales.parquet"),
      testing::AllOf(HasSubstr("6 rows in 1 row group"), HasSubstr("\ncity\ttext\tzstd\t"), HasSubstr("\n0\t6\t")));
}

TEST_F(Parquet, FilesAreMatchedByName) {
  run("mkdir t; faro sql \"copy (select 1::int as a, 'x' as b) to 't/1.parquet';"
      "copy (select true as c, 2.5::double as A) to 't/2.parquet'\"");
  EXPECT_EQ(run("faro sql \"select *, filename from 't'\""),
            "a,b,c,filename\n1.0,x,,t/1.parquet\n2.5,,true,t/2.parquet\n");
  run("faro sql \"select 'z' as a\" -o t/3.parquet");
  expect_refused("faro sql \"select a from 't'\"", "a is text in t/3.parquet, and double in earlier files");
  EXPECT_EQ(run("faro sql \"select a from 't'\" --type a=text"), "a\n1\n2.5\nz\n");
  expect_refused("cp sales.csv t; faro sql \"select a from 't'\"", "t/sales.csv: it is not Parquet");
}

TEST_F(Parquet, SkipsWhatAFilterRulesOut) {
  run("faro partition --partition-by city --part-rows 1 sales.parquet -o t/");
  const auto rows_read = [&](const std::string& condition) {
    run("faro sql \"select id from 't' where " + condition + "\" --metrics metrics.json");
    return run("grep -o '\"records_in\": *[0-9]*' metrics.json | sed -n '1s/.*: *//p'");
  };
  EXPECT_EQ(rows_read("city = 'Oslo'"), "2\n");
  EXPECT_EQ(rows_read("city is null and price between 2 and 8.5"), "1\n");
  EXPECT_EQ(rows_read("price is null or id = 3"), "2\n");
  EXPECT_EQ(rows_read("price in (7, 9, 50)"), "2\n");
  EXPECT_EQ(rows_read("price % 2 = 0"), "6\n");
}

TEST_F(Parquet, ValuesNameDirectoriesInAnyFormat) {
  run("faro sql \"copy (select *, id % 2 as odd from 'sales.csv') to 't/' (format jsonl, partition_by (odd, CITY))\"");
  EXPECT_THAT(files_in("t"), HasSubstr("odd=0/city=__HIVE_DEFAULT_PARTITION__/part-00000.jsonl\nodd=1/city=Bergen/"));
  EXPECT_EQ(run("faro sql \"select id, city, price from 't' order by id\""), directory_.read("sales.csv"));
  EXPECT_EQ(run("faro sql \"select * from 't/odd=1/city=Oslo'\""), "id,price\n1,10\n3,100\n");
  EXPECT_EQ(run("faro sql \"select sum(odd) as n from 't/*/city=Oslo/*'\""), "n\n2\n");
}

TEST_F(Parquet, NoValueLeavesItsDirectoryOrIsLost) {
  const std::string rows =
      "(values (1, '..'), (2, '/x'), (3, ''), (4, '__HIVE_DEFAULT_PARTITION__'), (5, null)) v(n, _k)";
  run("faro sql \"select * from " + rows + "\" --partition-by _k -o t.parquet/");
  EXPECT_EQ(run("faro sql \"select * from 't.parquet' order by n\""), run("faro sql \"select * from " + rows + '"'));
  expect_refused("faro sql \"select 1, repeat('a', 300) as k\" --partition-by k -o long/", "too long for the name");
  EXPECT_EQ(shell(directory_, "test -e long").status, 1);
}

TEST_F(Parquet, DirectoriesKeepTheSpellingOfTheirValues) {
  for (const std::string rows : {"(1, '3.1'), (2, '3.10')", "(1, 'NA')", "(1, '4'), (2, 'NA')"}) {
    const std::string query = "faro sql \"select * from (values " + rows + ") v(n, k)\"";
    EXPECT_EQ(run(query + " --partition-by k -o t/ --overwrite; faro sql \"select * from 't'\""), run(query));
  }
}

TEST_F(Parquet, DecimalDirectoriesAreNumbers) {
  run("faro sql 'select * from (values (1, 9.25), (2, 10.00)) v(n, p)' --partition-by p -o t/");
  EXPECT_EQ(run("faro sql \"select max(p) as p from 't'\""), "p\n10.00\n");
}

TEST_F(Parquet, CommandsDoNotLoseTheDirectoriesOfTextInSilence) {
  run("faro partition --partition-by city sales.csv -o t/");
  EXPECT_THAT(run("faro sort -k id t 2>&1"), HasSubstr("city is only in the names of directories"));
  expect_refused("faro sort -k id t -o t/ --overwrite", "lose the value");
  expect_refused("faro group --agg mean:price --null 7 sales.parquet", "--null is for text");
  expect_refused(
      "printf 'id\\n1\\nx\\n' >ids.csv; faro sql 'select 1.0 as id' -o a.parquet; faro join a.parquet ids.csv",
      "1.0 is not 1");
}

TEST_F(Parquet, NoFileRoundsTheIntegersOfAnother) {
  run("faro sql \"copy (select 0.5::double as a) to '0.parquet'; copy (select 7::bigint as a) to '1.parquet';"
      "copy (select 9007199254740993 as a) to '2.parquet'\"");
  EXPECT_EQ(run("faro sort {0,1}.parquet"), "a\n0.5\n7.0\n");
  expect_refused("faro sort {0,2}.parquet", "give one type");
  expect_refused("faro sort {2,0}.parquet", "give one type");
}

TEST_F(Parquet, OverwriteKeepsAPrivateTreePrivate) {
  const std::string write = "faro partition --partition-by city sales.parquet -o t/ --overwrite;";
  EXPECT_EQ(run("umask 022;" + write + "chmod 700 t/city=Oslo;" + write + "stat -c %a t/city=Oslo/*"), "600\n");
}

TEST_F(Parquet, OverwriteReplacesAWholeTreeAndNothingElse) {
  run("faro partition --partition-by city sales.parquet -o t/; touch t/notes");
  run("faro partition --partition-by id --limit 2 sales.parquet -o t/ --overwrite");
  EXPECT_EQ(files_in("t"), "_SUCCESS\nid=1/part-00000.parquet\nid=2/part-00000.parquet\nnotes\n");
  expect_refused("touch t/id=1/mine; faro sort sales.parquet -o t/ --overwrite", "t/id=1/mine would pass for a part");
  run("rm t/id=1/mine t/notes; faro sort t -o t/ --overwrite --parts 1");
  EXPECT_EQ(files_in("t"), "_SUCCESS\npart-00000.parquet\n");
}

TEST_F(Parquet, PartsOfTextAreCutEvenly) {
  run("seq 100000 109999 >lines; ranks 2 faro sort lines --part-rows 3000 -o rows/ --set shuffle.partitions=7");
  EXPECT_EQ(run("cat rows/part-* | cmp - lines; for part in rows/part-*; do wc -l <$part; done"),
            "3000\n3000\n3000\n1000\n");
  run("faro partition lines --part-size 16K -o sized/; cat sized/part-* | cmp - lines");
  EXPECT_EQ(run("stat -c %s sized/part-* | uniq -c | xargs"), "5 14000\n");
  EXPECT_EQ(run("faro group -g city --agg collect:id --sorted sales.csv --part-rows 2 -o groups/; cat groups/part-*"),
            "city,collect(id)\n,\"4,6\"\nBergen,\"2,5\"\ncity,collect(id)\nOslo,\"1,3\"\n");
  EXPECT_EQ(run("faro sort -k id sales.csv --limit 0 --part-rows 5 -o none/; cat none/part-*"), "id,city,price\n");
  expect_refused("faro sort lines --part-rows 5 -o one", "need a directory");
}

TEST_F(Parquet, RowsOfNullsOrBlanksSurviveCsv) {
  for (const std::string list : {"null::int as a", "null as a, null as b", "' ' as a"}) {
    run("faro sql \"select " + list + " from 'sales.parquet'\" -o a.csv");
    EXPECT_EQ(run("faro sql \"select count(*) as n from 'a.csv'\""), "n\n6\n") << list;
  }
}

TEST_F(Parquet, RefusesWhatOtherReadersCouldNotRead) {
  expect_refused("printf 'a\\nK\\xf8benhavn\\n' >latin.csv; faro sort -k a latin.csv -o a.parquet", "text is UTF-8");
  expect_refused("faro sql \"select interval '-1 day' as i\" -o a.parquet", "the column i has");
  expect_refused("faro sql 'select 1 as a, 2 as a' -o a.parquet", "two columns called a");
  expect_refused("faro sort sales.csv --compress snappy -o a/", "only Parquet");
  expect_refused("head -c -1 sales.parquet >cut; faro sort cut", "cut: it has no footer");
  expect_refused("printf 'PARExxxxxxxxPARE' >locked; faro sort locked", "locked: it is encrypted");
}

TEST_F(Parquet, KeepsTheCapWithLongValuesAndWithManyColumns) {
  std::string wide = "n";
  for (int column = 0; column < 300; ++column)
    wide += ", hash(n, " + std::to_string(column) + ") as c" + std::to_string(column);
  run("{ echo n; seq 30000; } >n.csv");
  for (const std::string& list :
       {wide, std::string("n, repeat(md5(n::text), case when n % 5000 < 12 then 40000 else 1 end) t"),
        std::string("case when n % 3 = 0 then repeat('x', 10000) else n::text end t")}) {
    for (const std::string& command : {"faro sql \"select " + list + " from 'n.csv'\" -o a.parquet",
                                       std::string("faro shuffle a.parquet -o b.parquet"),
                                       std::string("faro check --any-order --same-as a.parquet b.parquet")}) {
      const ShellResult result = shell(directory_, command + " --memory 64M --threads 2");
      ASSERT_EQ(result.status, 0) << result.err;
      EXPECT_LE(result.peak_mib, 64) << command.substr(0, 40);
    }
  }
}

}  // namespace
}  // namespace faro::test
