// --where, --select, --limit and --to, on each command that has them.
#include <fmt/format.h>

#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

class Clauses : public ToolFixture {
 protected:
  Clauses() {
    directory_.write("sales.csv", "id,city,price\n1,Oslo,10.50\n2,\"Bergen\",3\n3,Oslo,7\n4,Rome,\n5,Bergen,30\n");
    directory_.write("cities.csv", "city,land\nOslo,NO\nBergen,NO\nParis,FR\n");
  }
};

TEST_F(Clauses, WhereSeesTheInputAndKeepsItsBytes) {
  EXPECT_EQ(run("faro sort -k price:n --where 'price < 20' sales.csv"),
            "id,city,price\n2,\"Bergen\",3\n3,Oslo,7\n1,Oslo,10.50\n");
  EXPECT_EQ(run("faro distinct -k city --where 'id > 2' sales.csv"), "id,city,price\n3,Oslo,7\n4,Rome,\n5,Bergen,30\n");
  EXPECT_EQ(run("faro group -g city --agg sum:price --where 'id in (1, 2, 3)' --sorted sales.csv"),
            "city,sum(price)\nBergen,3\nOslo,17.5\n");
  EXPECT_EQ(run("faro shuffle --where 'price is null' sales.csv"), "id,city,price\n4,Rome,\n");
  EXPECT_EQ(run("faro partition --parts 2 --where 'id > 3' sales.csv -o parts/; cat parts/part-*"),
            "id,city,price\n4,Rome,\nid,city,price\n5,Bergen,30\n");
  EXPECT_EQ(result("sort --where 'column2 > 1'", "b\t10\nc\t1\na\t2\n"), "a\t2\nb\t10\n");
  EXPECT_EQ(result("sort --jsonl -k .n --where 'n > 1'", "{\"n\": 3}\n{\"n\":1}\n{ \"n\":2}\n"),
            "{ \"n\":2}\n{\"n\": 3}\n");
}

TEST_F(Clauses, EachConditionOfAJoinGoesToTheInputThatHasItsColumns) {
  EXPECT_EQ(run("faro join -j city --where \"land = 'NO' and price > 8\" --sorted sales.csv cities.csv"),
            "city,id,price,land\nBergen,5,30,NO\nOslo,1,10.50,NO\n");
  expect_refusal(directory_, "faro join -j city --where 'length(land) = id' sales.csv cities.csv", {"no one input"});
}

TEST_F(Clauses, SelectSeesTheResult) {
  EXPECT_EQ(run("faro sort -k price:nr --select 'id, price * 2 as twice' --limit 2 sales.csv"),
            "id,twice\n5,60.0\n1,21.0\n");
  EXPECT_EQ(run("faro group -g city --agg count --select 'upper(city) as c, count + 1 as n' --sorted sales.csv"),
            "c,n\nBERGEN,3\nOSLO,3\nROME,2\n");
  EXPECT_EQ(run("faro distinct -k city --count --select 'id, count' sales.csv"), "id,count\n1,2\n2,2\n4,1\n");
  EXPECT_EQ(run("faro join -j city -a 2 --select 'land, id' sales.csv cities.csv | sort"),
            "FR,\nNO,1\nNO,2\nNO,3\nNO,5\nland,id\n");
}

TEST_F(Clauses, ALimitGivesTheStartOfTheWholeResult) {
  run("seq 2000 | awk '{ print $1 * 7919 % 301 \"\\t\" $1 }' >in");
  for (const char* job :
       {"sort -k2,2nr", "shuffle --seed 3", "distinct -k 1", "group -g 1 --agg=collect:2 --sorted", "join --semi in"}) {
    expect_same(fmt::format("faro {} in --limit 150 {}", job, kScattered),
                fmt::format("faro {} in | sed -n 1,150p", job));
  }
  EXPECT_EQ(run("faro sort -k id --limit 0 sales.csv"), "id,city,price\n");
  EXPECT_EQ(run("faro partition -k 1 --parts 3 --limit 10 in -o parts/; cut -f2 parts/part-* | sort -n"),
            run("seq 10"));
}

TEST_F(Clauses, ToChangesTheFormat) {
  EXPECT_EQ(run("faro sort -k id:nr --to jsonl --limit 2 sales.csv"),
            "{\"id\":5,\"city\":\"Bergen\",\"price\":30.0}\n{\"id\":4,\"city\":\"Rome\",\"price\":null}\n");
  EXPECT_EQ(run("faro distinct -k land --to tsv cities.csv -o out/; cat out/part-00000.tsv"),
            "city\tland\nOslo\tNO\nParis\tFR\n");
}

TEST_F(Clauses, FaultsAreRefusedBeforeAnyOutput) {
  expect_refusal(directory_, "faro sort --where 'prize > 1' sales.csv", {"prize", "did you mean price"});
  expect_refusal(directory_, "faro sort --where 'id in (select 1)' sales.csv", {"subquery"});
  expect_refusal(directory_, "faro sort --where true --where true sales.csv", {"once"});
  expect_refusal(directory_, "faro sort --select 'id limit 1' sales.csv", {"LIMIT"});
  expect_refusal(directory_, "faro sort --to xml sales.csv", {"xml"});
}

}  // namespace
}  // namespace faro::test
