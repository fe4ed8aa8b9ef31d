// The cap holds, and time grows no faster than the input, however many files, fields or levels there are.
#include <fmt/format.h>

#include <string>

#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

class Many : public ToolFixture {
 protected:
  void expect_capped(const std::string& line, const std::string& model) const {
    const ShellResult result = shell(directory_, line + " --memory 64M -o out");
    ASSERT_EQ(result.status, 0) << line << '\n' << result.err;
    EXPECT_LE(result.peak_mib, 64) << line;
    EXPECT_EQ(run("cksum <out"), run("(" + model + ") | cksum")) << line;
  }
};

TEST_F(Many, Files) {
  // Links to a few files are much quicker to make than files.
  run(R"(folder=$(printf 'd%.0s' $(seq 200)); mkdir $folder; ln -s $folder in
         printf 'n,m\n1,2\n' >one.csv; printf 'm,n\n4,3\n' | gzip >two.csv
         perl -e 'symlink "../" . ($_ % 2 ? "one" : "two") . ".csv", "in/shard-$_" for 1..150000'
         find $folder -type l -print0 >list)");
  expect_capped("ranks 2 faro group --csv --agg sum:n --checkpoint saved ddd*", "printf 'sum(n)\\n300000\\n'");
  expect_capped("faro sort -u --files0-from list", "printf '1,2\\n4,3\\nm,n\\nn,m\\n'");
}

TEST_F(Many, NamesWithoutNuls) {
  run("seq 5000000 >list");
  const ShellResult result = shell(directory_, "faro sort --files0-from list --memory 64M");
  EXPECT_EQ(result.status, 2);
  EXPECT_LE(result.peak_mib, 64);
  EXPECT_THAT(result.err, testing::AllOf(testing::HasSubstr("NUL"), testing::SizeIs(testing::Lt(500U))));
}

TEST_F(Many, Fields) {
  run(R"(perl -e 'print $_, "," x 4000000, "\n" for 1..2' >in; echo 1,x >few)");
  expect_capped("faro join -t, --sorted in in", R"(perl -e 'print $_, "," x 8000000, "\n" for 1..2')");
  expect_capped("faro join -t, -a 2 --sorted in <(echo 3,x)", R"(perl -e 'print 3, "," x 4000001, "x\n"')");
  expect_refusal(directory_, "faro join -t, -e missing in few", {"in:", "shorter -e"});
}

TEST_F(Many, BytesInARecordThatDistinctKeeps) {
  run(R"(perl -e 'print $_ x 8388000, "\n" for 2, 1, 2' >in)");
  for (const std::string launcher : {"", "ranks 2 "}) {
    expect_capped(launcher + "faro distinct --input-order in", "head -2 in");
    expect_capped(launcher + "faro distinct --keep last --count --input-order in", "sed '1d; 2s/^/1\t/; 3s/^/2\t/' in");
  }
}

/// With a pass for each level, this would take minutes, and so pass the shell's time limit.
TEST_F(Many, LevelsInAJsonKey) {
  run(R"(perl -e 'print q({"b":) x 990, "[", "1," x 500000, "1]", q(,"a":0}) x 990, "\n" for 1..20' >in)");
  expect_capped("faro distinct --jsonl -k . in", "head -1 in");
}

}  // namespace
}  // namespace faro::test
