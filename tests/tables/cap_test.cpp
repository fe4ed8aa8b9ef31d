#include <gtest/gtest.h>

#include <string>

#include "support/shell.hpp"

namespace faro::test {
namespace {

class Cap : public testing::Test {
 protected:
  std::string run(const std::string& line) const { return shell_output(directory_, line); }

  void expect_within_cap(const std::string& arguments, const std::string& model,
                         const std::string& filter = "cat") const {
    const ShellResult result = shell(directory_, "faro " + arguments + " --memory 64M --threads 4 -o out");
    ASSERT_EQ(result.status, 0) << arguments << '\n' << result.err;
    EXPECT_LE(result.peak_mib, 64) << arguments;
    EXPECT_EQ(run(filter + " <out | cksum"), run("(" + model + ") | " + filter + " | cksum")) << arguments;
  }

  const TemporaryDirectory directory_;
};

class HotKey : public Cap {
 protected:
  /// 80 MB of one key, with the numbers from 1 to 400000.
  HotKey() { run("seq -f 'hot\t%0195.0f' 400000 >hot"); }
};

TEST_F(HotKey, GroupStreamsItsValuesAndItsLine) {
  expect_within_cap("group -g 1 --agg={median,distinct}:2 hot", "printf 'hot\t200000.5\t400000\n'");
  for (const std::string order : {"", " --sorted"}) {
    expect_within_cap("group -g 1 --agg collect:2 hot" + order, "printf 'hot\t'; cut -f2 hot | paste -sd,");
  }
}

TEST_F(HotKey, JoinHoldsNeitherSide) {
  run("printf 'hot\tx\nhot\ty\n' >few");
  expect_within_cap("join hot few", "join -t'\t' hot few", "sort");
  expect_within_cap("join few hot", "join -t'\t' few hot", "sort");
  expect_within_cap("join --sorted few hot", "join -t'\t' few hot");
  expect_within_cap("join --semi hot hot", "cat hot");
}

TEST_F(HotKey, DistinctHoldsNoCopies) {
  expect_within_cap("distinct -k 1 --keep last --count hot", "printf '400000\t'; tail -1 hot");
  expect_within_cap("distinct --input-order hot", "cat hot");
}

TEST_F(Cap, HoldsWithKeysOfNearlyAnEighthOfIt) {
  run("for key in a b c; do head -c 7000000 /dev/zero | tr '\\0' $key; echo '\t1'; done >long");
  expect_within_cap("group -g 1,2 --agg count --sorted long long", "sed 's/$/\t2/' long");
  expect_within_cap("join --sorted long long", "sed 's/$/\t1/' long");
  expect_within_cap("sort -f long", "cat long");
}

TEST_F(Cap, HoldsWithSuchAKeyAmongManyRowsAndTinyBlocks) {
  run("{ seq -f '%070.0f\t1' 200000; head -c 8380000 /dev/zero | tr '\\0' a; echo '\t1'; } >long");
  expect_within_cap("group -g 1 --agg first:2 --agg distinct:2 --sorted long", "sed 's/$/\t1/' long");
  expect_within_cap("join --sorted long long --set input.split_size=400K --set shuffle.partitions=100",
                    "sed 's/$/\t1/' long");
}

TEST_F(Cap, HoldsWithSuchKeysThatGrowOneAfterAnother) {
  run("{ seq -f '%040.0f\t1' 300000; for n in 6 7 8 9; do head -c $((7000000 + n * 150000)) /dev/zero | tr '\\0' $n;"
      "echo '\t1'; done; } >long");
  expect_within_cap("join --sorted -a 1 long long", "sed 's/$/\t1/' long");
  expect_within_cap("join --sorted -j 1,2 long long", "cat long");
}

TEST_F(Cap, AKeyThatNamesSoLongAFieldTwiceIsRefusedWithinIt) {
  run("head -c 8380000 /dev/zero | tr '\\0' a >long; echo '\t1' >>long");
  for (const std::string command : {"group -g 1,1 --agg first:2", "join -j 1,1 long", "distinct -k 1,1,1,1,1,1"}) {
    const ShellResult refused = shell(directory_, "faro " + command + " long --memory 64M");
    EXPECT_EQ(refused.status, 2);
    EXPECT_NE(refused.err.find("long:1: the key is over 8 MiB"), std::string::npos) << refused.err;
    EXPECT_LE(refused.peak_mib, 64) << command;
  }
}

TEST_F(Cap, AKeyThatEscapingWouldDoubleIsRefusedWithinIt) {
  run("head -c 8380000 /dev/zero >long; echo '\t1' >>long");
  const ShellResult refused = shell(directory_, "faro group -g 1,2 --agg count long --memory 64M");
  EXPECT_NE(refused.err.find("long:1: the key is over 8 MiB"), std::string::npos) << refused.err;
  EXPECT_LE(refused.peak_mib, 64);
  expect_within_cap("group -g 1 --agg count long", "cat long");
  run("tail -c 4000000 long >shorter");
  expect_within_cap("distinct -k 1,2 shorter", "cat shorter");
  expect_within_cap("group -g 1,2 --agg count shorter", "sed 's/$/\t1/' shorter");
  expect_within_cap("sort -k1,1 -k2,2 shorter", "cat shorter");
}

TEST_F(Cap, SuchAKeyThatIsAlsoAValueIsRefusedWithACapThatWillDo) {
  run("head -c 8380000 /dev/zero | tr '\\0' a >long; echo '\t1' >>long");
  expect_within_cap("join --semi long long", "cat long");
  const std::string command = "faro group -g 1 --agg last:1 long";
  const ShellResult refused = shell(directory_, command + " --memory 64M");
  EXPECT_EQ(refused.status, 2);
  const std::size_t advice = refused.err.find("try --memory ");
  ASSERT_NE(advice, std::string::npos) << refused.err;
  const int cap_mib = std::stoi(refused.err.substr(advice + 13));
  const ShellResult done = shell(directory_, command + " --memory " + std::to_string(cap_mib) + "M >out");
  EXPECT_EQ(done.status, 0) << done.err;
  EXPECT_LE(done.peak_mib, cap_mib);
}

}  // namespace
}  // namespace faro::test
