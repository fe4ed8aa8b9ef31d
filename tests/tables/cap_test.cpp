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
}

}  // namespace
}  // namespace faro::test
