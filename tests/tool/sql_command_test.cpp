// The options of `faro sql`. The language is tested in tests/sql.
#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class SqlCommand : public ToolFixture {
 protected:
  SqlCommand() { directory_.write("sales.csv", "id,city\n1,Oslo\n2,Bergen\n3,Oslo\n"); }

  const std::string counts =
      R"(faro sql "select city, count(*) n from 'sales.csv' where id > 0 group by 1 order by 1" )";
};

TEST_F(SqlCommand, TakesTablesParametersAndAFile) {
  directory_.write("job.sql", "\xef\xbb\xbf-- A comment.\nselect id, $2 as tag from t where id > $1;\n");
  EXPECT_EQ(run("faro sql -f job.sql --table t=sales.csv --param 2 --param \"'; --\""), "id,tag\n3,'; --\n");
  expect_refusal(directory_, "faro sql -f job.sql --table t=sales.csv --param 2", {"$2"});
  expect_refusal(directory_, "faro sql 'select 1' --param 2", {"$1"});
  expect_refusal(directory_, "faro sql 'select 1' --table t", {"NAME=PATH"});
  expect_refusal(directory_, "faro sql -f absent.sql", {"absent.sql"});
  expect_refusal(directory_, "faro sql -f job.sql 'select 1'", {"one query"});
}

TEST_F(SqlCommand, ReadsStandardInput) {
  EXPECT_EQ(run("cat sales.csv | faro sql \"select max(id) m from '-'\""), "m\n3\n");
  EXPECT_EQ(run("echo '{\"a\":2}' | faro sql --jsonl \"select x.a * y.a p from '-' x, '-' y\""), "p\n4\n");
  EXPECT_EQ(run("echo 'select 1 a' | faro sql -f -"), "a\n1\n");
}

TEST_F(SqlCommand, ChoosesFormatsAndTypes) {
  const std::string first = "faro sql \"select * from 'sales.csv' limit 1\" ";
  EXPECT_EQ(run(first + "--to tsv"), "id\tcity\n1\tOslo\n");
  EXPECT_EQ(run(first + "--type id=text -o out.jsonl.gz; zcat out.jsonl.gz"), "{\"id\":\"1\",\"city\":\"Oslo\"}\n");
  EXPECT_EQ(run(first + "--null Oslo -o out/; cat out/part-00000.csv"), "id,city\n1,\n");
  expect_refusal(directory_, first + "--to tsv -o out.jsonl", {"out.jsonl", "another format"});
  expect_refusal(directory_, first + "--type di=text", {"di"});
}

TEST_F(SqlCommand, RunsStatementsInTurn) {
  EXPECT_EQ(run(R"(faro sql "create view v as select * from 'sales.csv' where id > 1; copy v to 'v.jsonl';
                             select count(*) n from 'v.jsonl'; select min(id) m from v")"),
            "n\n2\nm\n2\n");
}

TEST_F(SqlCommand, AnOutputHoldsOneResult) {
  for (const std::string output : {"out.csv", "out/"}) {
    expect_refusal(directory_, "faro sql \"copy (select 1) to 'a.csv'; select 1; describe select 2\" -o " + output,
                   {"second result", "COPY"});
  }
  EXPECT_EQ(run("ls"), "sales.csv\n");
  EXPECT_EQ(run("faro sql \"copy (select 1 a) to 'a.csv'; select 2 b\" -o b.csv; cat a.csv b.csv"), "a\n1\nb\n2\n");
}

TEST_F(SqlCommand, ExplainAndADryRunWriteNothing) {
  EXPECT_THAT(run(counts + "--explain -o out.csv"), AllOf(HasSubstr("[shuffle by city]"), HasSubstr("filter id > 0")));
  EXPECT_THAT(run(counts + "--dry-run -o out.csv"), HasSubstr("scan sales.csv > filter > aggregate"));
  run("for option in --explain --dry-run; do faro sql \"copy (select 1) to 'a.csv'\" $option; done");
  EXPECT_EQ(run("ls"), "sales.csv\n");
}

TEST_F(SqlCommand, StagesAreNamedByTheirOperators) {
  run(counts + "--metrics metrics.json --report page.html");
  EXPECT_THAT(directory_.read("metrics.json"),
              AllOf(HasSubstr("\"scan sales.csv > filter > aggregate\""), HasSubstr("\"sort > write\"")));
  EXPECT_THAT(directory_.read("page.html"), HasSubstr("scan sales.csv"));
}

TEST_F(SqlCommand, AnErrorMarksItsPlaceOnLinesOfItsOwn) {
  directory_.write("job.sql", "select id,\n  town\nfrom 'sales.csv'");
  for (const std::string line : {"faro sql -f job.sql", "ranks 2 faro sql -f job.sql"})
    EXPECT_THAT(shell(directory_, line).err, HasSubstr("id, city\nline 2:   town\n          ^\n"));
  EXPECT_THAT(shell(directory_, "faro sort --where 'id > > 1' sales.csv").err,
              EndsWith("\nline 1: id > > 1\n             ^\n"));
  EXPECT_THAT(shell(directory_, "faro sort $'a\\nline 1\\nb'").err, HasSubstr("a\\x0aline 1\\x0ab"));
}

TEST_F(SqlCommand, ACheckpointResumesAQuery) {
  directory_.write("job.sql", "select city, count(*) n from 'sales.csv' group by 1 order by 1");
  const std::string job = "faro sql -f job.sql --checkpoint saved --metrics metrics.json";
  EXPECT_NE(shell(directory_, job + " >/dev/full").status, 0);
  EXPECT_EQ(run(job), "city,n\nBergen,1\nOslo,2\n");
  EXPECT_EQ(run("grep -c '\"resumed_tasks\": *[1-9]' metrics.json | grep -cv '^0'"), "1\n");
}

TEST_F(SqlCommand, ACheckpointKnowsAQueryByItsText) {
  const std::string job = "faro sql -f job.sql --checkpoint saved -o out/";
  directory_.write("job.sql", "select min(id) from 'sales.csv'");
  run(job);
  EXPECT_THAT(warning(job), HasSubstr("nothing was done"));
  directory_.write("job.sql", "select max(id) from 'sales.csv'");
  expect_refusal(directory_, job, {"out/", "not empty"});
}

TEST_F(SqlCommand, ACheckpointGoesOnPastTheCopiesThatAreDone) {
  const std::string job = R"(faro sql "copy (select id from 'sales.csv') to 'a/';
                                       copy (select max(id) m from 'sales.csv') to 'b/'" --checkpoint saved)";
  run("mkdir b; touch b/other");
  expect_refusal(directory_, job, {"b/", "not empty"});
  EXPECT_THAT(warning("rm b/other; " + job), Not(HasSubstr("nothing was done")));
  EXPECT_EQ(run("cat a/part-* b/part-*"), "id\n1\n2\n3\nm\n3\n");
}

}  // namespace
}  // namespace faro::test
