// Each rewrite, by the plan that it leaves.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include "sql/answers.hpp"
#include "support/ranks.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::HasSubstr;
using testing::Not;

class Plans : public testing::Test {
 protected:
  Plans() {
    add_table("sales", "id,shop,item,price", 2000, [](int row) { return Numbers{row, row % 50, row % 200, row % 7}; });
    add_table("items", "item,weight", 200, [](int row) { return Numbers{row, row % 9}; });
    add_table("parts", "part,size", 200, [](int row) { return Numbers{row, row % 9}; });
    add_table("shops", "shop,town", 50, [](int row) { return Numbers{row, row % 5}; });
  }

  void fix_type(const std::string& column, const std::string& type) { options_.read.types.emplace_back(column, type); }

  /// Without the directory's name.
  std::string plan_of(const std::string& query) const {
    std::string plan;
    run_ranks(1, {}, [&](Context& context) { plan = context.sql(query, options_).explain(); });
    const std::string directory = directory_.path("");
    for (std::size_t at = plan.find(directory); at != std::string::npos; at = plan.find(directory))
      plan.erase(at, directory.size());
    return plan;
  }

  Lines rows_of(const std::string& query) const {
    Answer answer;
    run_ranks(1, {}, [&](Context& context) { answer = answer_of(context, directory_, query, options_); });
    EXPECT_EQ(answer.error, "") << query;
    return answer.lines;
  }

  /// The steps, without how their rows move.
  std::string steps_of(const std::string& query) const {
    std::string steps = "\n";
    for (const std::string& line : split_at('\n', plan_of(query))) steps += line.substr(0, line.find(" [")) + '\n';
    return steps;
  }

 private:
  using Numbers = std::vector<int>;

  void add_table(const std::string& name, std::string csv, int rows, Numbers (*make_row)(int)) {
    for (int row = 0; row < rows; ++row) {
      for (char lead = '\n'; const int number : make_row(row)) csv += std::exchange(lead, ',') + std::to_string(number);
    }
    options_.tables.emplace_back(name, directory_.write(name, csv + '\n'));
  }

  const TemporaryDirectory directory_;
  SqlOptions options_;
};

TEST_F(Plans, AScanReadsOnlyTheColumnsThatAreUsed) {
  EXPECT_EQ(steps_of("select id from (select *, price * 2 as twice from sales) t"), "\nScan sales: id\n");
  EXPECT_THAT(steps_of("select count(*) from sales"), HasSubstr("Scan sales: no columns\n"));
}

TEST_F(Plans, FiltersGoIntoTheScansOfAJoin) {
  EXPECT_EQ(steps_of("select id from sales s, shops t where s.shop = t.shop and price > 1 and town = 2"), R"(
Inner join on shop = shop
  Scan sales: id, shop, price; filter price > 1
  Scan shops: shop, town; filter town = 2
)");
}

TEST_F(Plans, ATestOfAJoinsKeyFiltersBothSides) {
  EXPECT_THAT(
      steps_of("select id from sales s join shops t on s.shop = t.shop where t.shop < 9"),
      AllOf(HasSubstr("Scan sales: id, shop; filter shop < 9\n"), HasSubstr("Scan shops: shop; filter shop < 9\n")));
  EXPECT_THAT(steps_of("select id from sales s left join shops t on s.shop = t.shop and t.shop < 9"),
              HasSubstr("Scan sales: id, shop\n"));
}

TEST_F(Plans, ASemiJoinComesBeforeAJoinThatWouldGiveItMoreRows) {
  EXPECT_EQ(steps_of("select id from sales s, shops t where s.shop = t.shop and town in (select weight from items)"),
            R"(
Inner join on shop = shop
  Scan sales: id, shop
  Semi join on town = weight
    Scan shops: shop, town
    Scan items: weight
)");
}

TEST_F(Plans, OnlyTheGroupsThatAFilteredTableWantsAreComputed) {
  EXPECT_THAT(steps_of("select id from sales s join items i using (item) where weight = 2 and "
                       "price > (select avg(price) from sales where item = s.item)"),
              ContainsRegex("Aggregate by item: avg.price.\n +Semi join on item = item\n"));
  const std::string counts = "(select item, count(*) n from sales group by 1) g using (item)";
  const std::string firsts = "(select item, first(id) n from sales group by 1) g using (item)";
  for (const std::string& join : {"full join " + counts, "right join " + counts, "join " + firsts})
    EXPECT_THAT(steps_of("select n from (select * from items where weight = 2) i " + join), Not(HasSubstr("Semi join")))
        << join;
}

TEST_F(Plans, LeavingOutUnwantedGroupsChangesNoResult) {
  // Item 2 has no match. A limit hides the scan from the rewrite.
  const std::string groups = "(select item as k, count(*) n from sales where item <> 2 group by 1 having n > 1) g";
  const std::string exists = "exists (select 1 from " + groups + " where k = item)";
  for (const std::string& rest : {"join " + groups + " on item = k", "left join " + groups + " on item = k",
                                  "where " + exists, "where not " + exists, "where item = 2 or " + exists}) {
    const auto query = [&](const std::string& limit) {
      return fmt::format("select * from (select * from items where weight = 2 {}) i {} order by item", limit, rest);
    };
    const auto is_reduced = ContainsRegex("Aggregate by item.*\n +Semi join on item = item\n");
    EXPECT_THAT(steps_of(query("")), is_reduced);
    EXPECT_THAT(steps_of(query("limit 999")), Not(is_reduced));
    const Lines rows = rows_of(query(""));
    EXPECT_GT(rows.size(), 1U) << rest;
    EXPECT_EQ(rows, rows_of(query("limit 999"))) << rest;
  }
}

TEST_F(Plans, GroupsAreLeftOutWhereKeysDifferInWidth) {
  fix_type("part", "int");
  const std::string query =
      "select sum(n) from parts join (select item, count(*) n from sales group by 1) g on item = part where size = 2";
  EXPECT_THAT(steps_of(query), HasSubstr("Semi join on item = part::bigint"));
  EXPECT_EQ(rows_of(query).back(), "220");
}

TEST_F(Plans, AFilterOnKeysPassesAnAggregateAWindowAndAUnion) {
  for (const std::string inner :
       {"select shop, count(*) from sales group by 1", "select shop, rank() over (partition by shop) from sales",
        "select shop from shops union all select shop from sales", "select distinct shop from sales"}) {
    EXPECT_THAT(steps_of("select * from (" + inner + ") t where shop = 3"),
                AllOf(HasSubstr("Scan sales: shop; filter shop = 3\n"), Not(HasSubstr("Filter"))));
  }
}

TEST_F(Plans, AFilterStaysAboveALimitAndAWindowOfOtherKeys) {
  for (const std::string inner :
       {"select shop from sales limit 5", "select shop, rank() over (order by id) from sales"})
    EXPECT_THAT(steps_of("select * from (" + inner + ") t where shop = 3"), Not(HasSubstr("; filter")));
}

TEST_F(Plans, AFilterThatRejectsNullsMakesALeftJoinInner) {
  const std::string join = "select id from sales left join shops using (shop) where ";
  EXPECT_THAT(steps_of(join + "town = 2"), AllOf(HasSubstr("Inner join"), HasSubstr("; filter town = 2")));
  EXPECT_THAT(steps_of(join + "town is null"), AllOf(HasSubstr("Left join"), Not(HasSubstr("; filter"))));
}

TEST_F(Plans, AnEqualityInEveryBranchOfAnOrIsAJoinsKey) {
  EXPECT_THAT(plan_of("select id from sales s, shops t "
                      "where (s.shop = t.shop and town = 1 and price = 2) or (s.shop = t.shop and town = 3)"),
              AllOf(HasSubstr("shuffle by shop and shuffle by shop"), HasSubstr("filter (town = 1) OR (town = 3)")));
}

TEST_F(Plans, SubqueriesBecomeJoins) {
  const std::string shops = "select town from shops t where ";
  EXPECT_THAT(steps_of(shops + "shop in (select shop from sales)"), HasSubstr("Semi join on shop = shop\n"));
  EXPECT_THAT(steps_of(shops + "exists (select * from sales where shop = t.shop)"),
              HasSubstr("Semi join on shop = shop\n"));
  EXPECT_THAT(steps_of(shops + "not exists (select * from sales where shop = t.shop)"),
              HasSubstr("Anti join on shop = shop\n"));
  EXPECT_THAT(steps_of(shops + "shop not in (select shop from sales)"), HasSubstr("Mark join on shop = shop\n"));
  EXPECT_THAT(steps_of(shops + "town < (select max(price) from sales where shop = t.shop)"),
              AllOf(HasSubstr("join on shop = shop"), HasSubstr("Aggregate by shop: max(price)\n")));
}

TEST_F(Plans, TheSmallestJoinComesFirstAndNoneIsACrossProduct) {
  const std::string query = "select id from items i, shops t, sales s where s.item = i.item and s.shop = t.shop and ";
  EXPECT_THAT(steps_of(query + "t.shop = 1"),
              AllOf(HasSubstr("\nInner join on item = item\n"), HasSubstr("\n  Inner join on shop = shop\n")));
  EXPECT_THAT(steps_of(query + "i.item = 1"),
              AllOf(HasSubstr("\nInner join on shop = shop\n"), HasSubstr("\n  Inner join on item = item\n")));
}

TEST_F(Plans, APartitioningIsUsedAgain) {
  EXPECT_THAT(plan_of("select shop, count(*) from sales join shops using (shop) group by shop"),
              HasSubstr("Aggregate by shop: count(*) [in place]"));
  EXPECT_THAT(
      plan_of("select n from (select shop, count(*) as n from sales group by 1) s left join shops using (shop)"),
      HasSubstr("[in place and shuffle by shop"));
  EXPECT_THAT(plan_of("select town, count(*) from sales join shops using (shop) group by town"),
              HasSubstr("Aggregate by town: count(*) [shuffle by town]"));
}

TEST_F(Plans, ASortThatChangesNothingIsDropped) {
  EXPECT_THAT(steps_of("select sum(id) from (select id from sales order by price) t"), Not(HasSubstr("Sort")));
  EXPECT_THAT(steps_of("select id, rank() over (order by id) from sales order by id"), Not(HasSubstr("Sort")));
}

TEST_F(Plans, ALimitSparesASortOrAWindowTheOtherRows) {
  EXPECT_EQ(steps_of("select id from sales order by price desc limit 3"), R"(
Limit 3
  Top 3 by price DESC
    Scan sales: id, price
)");
  EXPECT_THAT(steps_of("select id from sales order by price limit 3 offset 4"), HasSubstr("Top 7 by price\n"));
  EXPECT_THAT(steps_of("select id from (select id, row_number() over (partition by shop order by price) as place "
                       "from sales) t where place < 3"),
              HasSubstr("; top 2 of each\n"));
}

TEST_F(Plans, DistinctValuesAreFoundByAllTasks) {
  EXPECT_THAT(plan_of("select count(distinct item) from sales"), HasSubstr("Distinct by item [shuffle by item]"));
}

}  // namespace
}  // namespace faro::test
