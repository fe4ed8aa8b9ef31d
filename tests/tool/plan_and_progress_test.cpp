// What the tool says before a job, and during it. `script` gives it a terminal.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <string>

#include "support/shell.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::ContainsRegex;
using testing::EndsWith;
using testing::HasSubstr;
using testing::Not;

class Telling : public testing::Test {
 protected:
  Telling() { run("mkdir scratch && seq 3 >small"); }

  std::string run(const std::string& line) const { return shell_output(directory, line); }

  /// What `line` puts on a terminal. The file `screen` has it so far.
  std::string on_terminal(const std::string& line) const {
    directory.write("line", line);
    return run("TERM=xterm script --quiet --flush --return --command 'bash line' screen");
  }

  const TemporaryDirectory directory;
};

using DryRun = Telling;
using ProgressOutput = Telling;

TEST_F(DryRun, PrintsThePlanOnceAndLeavesNothing) {
  run(R"(seq 200000 >in && gzip -k in && (echo name,price; sed 's/$/,1/' in) >in.csv && echo old >old)");
  const std::string listing = "find . | sort; cat old";
  const std::string before = run(listing);
  const auto plan_of = [&](int ranks, const std::string& arguments) {
    return run(fmt::format("ranks {} faro {} --dry-run --memory 100M --threads 2 -T scratch", ranks, arguments));
  };

  const std::string plan = plan_of(2, "sort in --set shuffle.partitions=5 --metrics m --checkpoint c -o out/");
  EXPECT_THAT(plan, testing::MatchesRegex("ranks    2, on 1 host\n"
                                          "threads  2 a rank\n"
                                          "memory   100.0 MiB a rank \\(--memory\\)\n"
                                          "input    1.2 MiB in 1 file\n"
                                          "scratch  scratch: [^\n]* free on [^\n]*\n"
                                          "room     up to about 2.5 MiB needed, and [^\n]* free in all[^\n]*\n"
                                          "tasks    4 in the first stage, scan in > sort\n"
                                          "writer   bypass, into 5 reduce tasks; not compressed\n"));
  EXPECT_THAT(plan_of(0, "wordcount in --keep-scratch -o old"), HasSubstr("writer   sort, into"));
  EXPECT_THAT(plan_of(0, "sort --csv -k price:n in.csv"), HasSubstr("in the first stage, scan in.csv > sort"));
  EXPECT_THAT(plan_of(0, "sort in.gz"), HasSubstr("in the first stage, decode"));
  EXPECT_THAT(plan_of(0, "stream in --mapper 'touch ran' --reducer cat"), HasSubstr("writer"));
  EXPECT_THAT(run("cat small | (faro sort --dry-run -T scratch; cat)"),
              AllOf(HasSubstr("1 stream of unknown size"), EndsWith("\n1\n2\n3\n")));
  EXPECT_EQ(run(listing), before);
}

TEST_F(DryRun, RefusesWhatTheRealRunWould) {
  const ShellResult result = shell(directory, "faro sort absent --dry-run");
  EXPECT_EQ(result.status, 2);
  EXPECT_EQ(result.out, "");
  EXPECT_THAT(result.err, HasSubstr("cannot read absent"));
}

constexpr const char* kJob = "faro stream small -T scratch --set shuffle.partitions=1";

/// A command for a task that lasts until the user has been told of it.
std::string cat_once_shown(const char* file) {
  return fmt::format("'until grep -q \"so far\" {}; do sleep 0.1; done; sleep 0.5; cat'", file);
}

TEST_F(ProgressOutput, ATerminalGetsABarForEachStage) {
  const std::string shown =
      on_terminal(fmt::format("{} --mapper {} --reducer 'sleep 1; cat' -o out", kJob, cat_once_shown("screen")));
  EXPECT_THAT(shown, ContainsRegex("\rmap +\\[ +\\] 0/1 .* so far.*map +\\[#+\\] 1/1  6 B, [0-9]+ B/s, took [^\n]*\n"
                                   ".*write +\\[#+\\] 1/1"));
}

TEST_F(ProgressOutput, NothingMixesWithAResultOnTheTerminal) {
  for (const char* pager : {"", "| cat"}) {
    const std::string shown =
        on_terminal(fmt::format("{} --mapper {} --reducer 'sleep 1; cat' {}", kJob, cat_once_shown("screen"), pager));
    EXPECT_THAT(shown, AllOf(Not(HasSubstr("write")), EndsWith("\n1\r\n2\r\n3\r\n")));
  }
}

TEST_F(Telling, OnlyAPersonAtATerminalGetsTheFirstRowsOfAQuery) {
  run("(echo n; seq 2000) >n.csv");
  const std::string query = "faro sql -q \"select * from 'n.csv'\"";
  EXPECT_THAT(on_terminal(query), HasSubstr("only the first 1000 rows"));
  EXPECT_EQ(run("ranks 1 " + query), directory.read("n.csv"));
}

TEST_F(ProgressOutput, QuietSilencesIt) {
  EXPECT_EQ(on_terminal(fmt::format("{} -q --mapper 'sleep 1; cat' --reducer cat -o out", kJob)), "");
}

TEST_F(ProgressOutput, ALogGetsLinesDuringALongTaskAndThenASummary) {
  run(fmt::format("ranks 2 {} --mapper {} --reducer cat -o out 2>log", kJob, cat_once_shown("log")));
  EXPECT_THAT(directory.read("log"),
              AllOf(ContainsRegex("faro: after [^\n]*, stage [0-9], map: 0 of 1 tasks, [^\n]* so far\n"),
                    ContainsRegex("faro: done in [^\n]*: read 6 B"), Not(HasSubstr("\r"))));
  EXPECT_EQ(run("grep -c 'done in' log"), "1\n");
}

}  // namespace
}  // namespace faro::test
