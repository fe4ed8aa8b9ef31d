// The built tool under a real mpirun. A count of 0 ranks means no launcher.
#include <fmt/format.h>
#include <gmock/gmock.h>

#include <filesystem>
#include <map>
#include <sstream>

#include "support/shell.hpp"

namespace faro::test {
namespace {

using testing::AllOf;
using testing::HasSubstr;

constexpr const char* kGnuWordCount = R"(tr -s ' \t\n' '\n' <in | sort | uniq -c | awk '{ print $2 "\t" $1 }' | sort)";

class UnderMpirun : public testing::Test {
 protected:
  UnderMpirun() { std::filesystem::create_directory(directory.path("scratch")); }
  ~UnderMpirun() override { EXPECT_TRUE(std::filesystem::is_empty(directory.path("scratch"))); }

  std::string run(const std::string& line) const { return shell_output(directory, line); }

  /// `arguments` fail with one message and change no file, whether the output is a file, a directory or a stream.
  void expect_refusal(int ranks, const std::string& arguments, const testing::Matcher<std::string>& message,
                      const char* prefix = "") const {
    run("mkdir -p parts && echo old | tee out >parts/part-00000 && chmod -R a+rwX .");
    const std::string listing = "find . | sort; cat out parts/*";
    const std::string before = run(listing);
    for (const char* output : {"-o out", "-o parts/ --overwrite", "-o new/", ""}) {
      const ShellResult result =
          shell(directory, fmt::format("ranks {} {} faro sort -T scratch {} {}", ranks, prefix, output, arguments));
      SCOPED_TRACE(arguments + ' ' + output + '\n' + result.err);
      EXPECT_EQ(result.status, 2);
      EXPECT_EQ(result.out, "");
      EXPECT_THAT(messages_in(result.err), testing::ElementsAre(message));
      EXPECT_EQ(run(listing), before);
      // Starting MPI is most of the cost, and one kind of output shows that the ranks agree.
      if (ranks > 0) break;
    }
  }

  /// mpirun adds lines of its own.
  static std::vector<std::string> messages_in(const std::string& err) {
    std::vector<std::string> messages;
    std::istringstream lines(err);
    for (std::string line; std::getline(lines, line);) {
      if (line.starts_with("faro")) messages.push_back(line);
    }
    return messages;
  }

  const TemporaryDirectory directory;
};

class Results : public UnderMpirun, public testing::WithParamInterface<int> {};

INSTANTIATE_TEST_SUITE_P(Ranks, Results, testing::Values(1, 2, 5), testing::PrintToStringParamName());

TEST_P(Results, SortGivesGnuSortsBytes) {
  run("faro gen pairs --size 3M -o a && faro gen pairs --size 1M --seed 1 -o b && gzip -k b && zstd -q b");
  const std::string sort = fmt::format("ranks {} faro sort -T scratch --set input.split_size=300K", GetParam());
  EXPECT_EQ(run(sort + " -k1,1 -k2,2nr a b.gz b.zst | cksum"), run("sort -k1,1 -k2,2nr a b b | cksum"));
  EXPECT_EQ(run(sort + " -s -k1,1 a b -o parts/ --set shuffle.compress=zstd && cat parts/part-* | cksum"),
            run("sort -s -k1,1 a b | cksum"));
  EXPECT_EQ(run(sort + " -u -k1,1 a -o out && cksum <out"), run("sort -u -k1,1 a | cksum"));
}

TEST_P(Results, WordCountAgreesWithCoreutils) {
  run("faro gen text --size 3M -o in");
  EXPECT_EQ(run(fmt::format("ranks {} faro wordcount -T scratch in | sort | cksum", GetParam())),
            run(std::string(kGnuWordCount) + " | cksum"));
}

struct Shape {
  const char* name;
  /// Writes more than the cap to standard output, or more records than it has room for.
  const char* source;
};

constexpr Shape kLongestRecords{"longest_records",
                                "for n in 5 2 8 1 7 2 9 4 3 6; do seq 2000; printf '%08388000d\\n' $n; done"};

class HardCap : public UnderMpirun, public testing::WithParamInterface<Shape> {
 protected:
  void expect_within_cap(const std::string& command, const std::string& expected) const {
    for (const char* launch : {"faro {} --threads 8", "ranks 2 faro {} --threads 2 --set shuffle.partitions=2"}) {
      const std::string line = fmt::format(fmt::runtime(launch), command) + " --memory 64M -T scratch in -o out";
      const ShellResult result = shell(directory, line);
      ASSERT_EQ(result.status, 0) << line << '\n' << result.err;
      EXPECT_LE(result.peak_mib, 64) << line;
      EXPECT_EQ(run("cksum <out"), expected) << line;
    }
  }
};

INSTANTIATE_TEST_SUITE_P(Shapes, HardCap,
                         testing::Values(Shape{"tiny_records", "yes $'b\\na' | head -n 6000000"},
                                         Shape{"one_hot_key", "yes $(printf %0100d 0) | head -n 800000"},
                                         Shape{"distinct_keys", "seq 2500000"},
                                         Shape{"long_shared_prefix", "seq -f %05000.0f 16000 | tac"}, kLongestRecords),
                         [](const auto& shape) { return shape.param.name; });

TEST_P(HardCap, HoldsForSortAndWordCount) {
  run(fmt::format("set +o pipefail; {} >in", GetParam().source));
  expect_within_cap("sort", run("sort in | cksum"));
  expect_within_cap("wordcount --sorted", run("sort in | uniq -c | sed -E 's/^ *([0-9]+) (.*)/\\2\\t\\1/' | cksum"));
}

class LongestKeys : public HardCap {};

INSTANTIATE_TEST_SUITE_P(Shapes, LongestKeys, testing::Values(kLongestRecords),
                         [](const auto& shape) { return shape.param.name; });

TEST_P(LongestKeys, HoldWhenTheKeyIsASecondCopyOfTheLine) {
  run(fmt::format("{} >in", GetParam().source));
  for (const std::string sort : {"sort -r", "sort -k1", "sort -u -k1,1r"})
    expect_within_cap(sort, run(sort + " in | cksum"));
}

TEST_F(UnderMpirun, TheCapHoldsForTheCommandsThatCopyALongRecordMost) {
  run(R"(long=$(printf %08380000d 0)
      for n in 1 2; do printf '%s\t%s\n' "$long$n" $n; done >keys
      for n in 1 2; do printf 'k\t%s\n' "$long$n"; done >values)");
  const auto expect_lines = [this](const std::string& command, const std::string& lines) {
    const ShellResult result =
        shell(directory, "ranks 2 faro " + command + " --sorted --memory 64M --threads 1 -T scratch -o out");
    ASSERT_EQ(result.status, 0) << command << '\n' << result.err;
    EXPECT_LE(result.peak_mib, 64) << command;
    EXPECT_EQ(run("wc -l <out"), lines) << command;
  };
  expect_lines("join keys keys", "2\n");
  expect_lines("join --semi keys keys", "2\n");
  expect_lines("join values values", "4\n");
}

TEST_F(UnderMpirun, ARecordThatIsHeldManyTimesIsRefusedWithACapThatWillDo) {
  run(R"(long=$(printf %08380000d 0)
      printf '%s\t1\n' "$long" >long
      for n in 1 2; do echo '{"k":"\u00e9'$long$n'"}'; done >escaped
      printf '{"k":"\\u00e9%05200000d"}\n' 1 1 2 2 >shorter
      printf '{"k":"%04100000d","v":"%04200000d"}\n' 0 0 >json)");
  const std::map<std::string, std::string> lines_of = {{"group -g 1 --agg last:1 long", "1\n"},
                                                       {"join --jsonl -j .k json json", "1\n"},
                                                       {"group --jsonl -g .k --agg count escaped", "2\n"},
                                                       {"group --jsonl -g .k --agg last:.k shorter", "2\n"}};
  for (const auto& job : lines_of) {
    const std::string& command = job.first;
    const auto run_at = [&](int cap_mib) {
      ShellResult result =
          shell(directory,
                fmt::format("ranks 2 faro {} --sorted --threads 1 -T scratch -o out --memory {}M", command, cap_mib));
      EXPECT_LE(result.peak_mib, cap_mib) << command;
      return result;
    };
    const ShellResult refused = run_at(64);
    EXPECT_EQ(refused.status, 2) << command;
    const std::size_t advice = refused.err.find("try --memory ");
    ASSERT_NE(advice, std::string::npos) << refused.err;
    const ShellResult done = run_at(std::stoi(refused.err.substr(advice + 13)));
    EXPECT_EQ(done.status, 0) << done.err;
    EXPECT_EQ(run("wc -l <out"), job.second) << command;
  }
}

TEST_F(UnderMpirun, Spark4480ManySpillsMergeWithFewDescriptors) {
  run("faro gen pairs --size 2M -o in");
  EXPECT_EQ(run("ulimit -n 64; faro sort in -T scratch --threads 2 --set shuffle.spill.force_records=100 | cksum"),
            run("sort in | cksum"));
}

class BadInput : public UnderMpirun, public testing::WithParamInterface<int> {
 protected:
  BadInput() { run("seq 200000 >good"); }
};

INSTANTIATE_TEST_SUITE_P(Ranks, BadInput, testing::Values(0, 3), testing::PrintToStringParamName());

TEST_P(BadInput, AMissingFile) {
  expect_refusal(GetParam(), "good absent", AllOf(HasSubstr("absent"), HasSubstr("No such file")));
}

TEST_P(BadInput, AnUnreadableFile) {
  run("ln -s loop loop");
  expect_refusal(GetParam(), "good loop", AllOf(HasSubstr("loop"), HasSubstr("symbolic links")));

  // Root reads anything, unless it gives that power up.
  const TemporaryDirectory elsewhere;
  const std::string secret = elsewhere.write("secret", "line\n");
  std::filesystem::permissions(secret, std::filesystem::perms::none);
  expect_refusal(GetParam(), "good " + secret, AllOf(HasSubstr(secret), HasSubstr("Permission denied")),
                 geteuid() == 0 ? "setpriv --bounding-set=-dac_override,-dac_read_search" : "");
}

TEST_P(BadInput, ACutCompressedFile) {
  run("gzip -c good >cut.gz && zstd -qc good >cut.zst && truncate -s -1000 cut.*");
  expect_refusal(GetParam(), "good cut.gz", AllOf(HasSubstr("cut.gz"), HasSubstr("gzip"), HasSubstr("byte")));
  expect_refusal(GetParam(), "good cut.zst", AllOf(HasSubstr("cut.zst"), HasSubstr("zstd"), HasSubstr("byte")));
}

TEST_P(BadInput, AnOverlongRecord) {
  run("{ cat good; printf '%09000000d\\n' 0; cat good; } >long");
  expect_refusal(GetParam(), "--memory 64M long",
                 AllOf(HasSubstr("long"), HasSubstr("200001"), HasSubstr("try --memory 69M")));
  EXPECT_EQ(run(fmt::format("ranks {} faro sort -T scratch --memory 69M long | cksum", GetParam())),
            run("sort long | cksum"));
}

TEST_P(BadInput, ABadOptionOrSetting) {
  expect_refusal(GetParam(), "good --fast", HasSubstr("--fast"));
  expect_refusal(GetParam(), "good -k0", AllOf(HasSubstr("-k"), HasSubstr("0")));
  expect_refusal(GetParam(), "good --memory lots", AllOf(HasSubstr("--memory"), HasSubstr("'lots'")));
  expect_refusal(GetParam(), "good --set shuffle.speed=11", HasSubstr("'shuffle.speed'"));
}

TEST_P(BadInput, ScratchThatCannotBeWritten) {
  expect_refusal(GetParam(), "good -T nowhere", AllOf(HasSubstr("scratch directory nowhere"), HasSubstr("No such")));
  expect_refusal(GetParam(), "good -T good", AllOf(HasSubstr("scratch directory good"), HasSubstr("Not a directory")));
}

TEST_F(UnderMpirun, AnErrorOnOneRankIsPrintedOnceWithItsPlace) {
  run("seq 1000 >in");
  const ShellResult result =
      shell(directory, "ranks 2 faro sort in -T scratch -o out : -n 1 faro sort in -T no -o out");
  EXPECT_EQ(result.status, 2);
  EXPECT_THAT(messages_in(result.err), testing::ElementsAre(AllOf(HasSubstr("directory no"), HasSubstr("rank 2 on "))));
  EXPECT_THAT(directory.files(), testing::ElementsAre("in"));
}

/// Starts `job` as process $job, and goes on once it is reading the FIFO, which stays open as descriptor 3.
std::string start_on_fifo(const std::string& job) {
  // Without job control, a background process would start with INT ignored.
  return fmt::format("set -m; mkfifo fifo; {} >/dev/null & job=$!; exec 3>fifo; seq 1000000 >&3; ", job);
}

TEST_F(UnderMpirun, TermAndIntRemoveScratchAndStaging) {
  for (const int ranks : {0, 3}) {
    for (const auto& [signal, output] : {std::pair("TERM", "out"), {"INT", "new/"}}) {
      run("rm -f fifo; echo old >out");
      const std::string job = fmt::format("ranks {} faro sort fifo -T scratch -o {}", ranks, output);
      EXPECT_EQ(run(start_on_fifo(job) + fmt::format("ls scratch | wc -l; kill -{} $job; wait $job || echo failed; "
                                                     "find . | sort | xargs; cat out",
                                                     signal)),
                fmt::format("{}\nfailed\n. ./fifo ./out ./scratch\nold\n", std::max(ranks, 1)));
    }
  }
}

TEST_F(UnderMpirun, ARankWithMuchToRemoveIsNotKilledWhenTheOthersAreDone) {
  EXPECT_EQ(run(start_on_fifo("ranks 3 faro sort fifo -T scratch -o out") +
                "slow=(scratch/*); touch $slow/{1..1000}; kill $job; wait $job || ls scratch"),
            "");
}

TEST_F(UnderMpirun, TasksThatGoOnAfterTermBringNoScratchBack) {
  // Each map task is short, and together they would outlast the test.
  EXPECT_EQ(
      run("seq 2000 >in; set -m; ranks 2 faro stream in --mapper 'sleep 0.1; cat' --reducer cat -T scratch -o out "
          "--set input.split_size=4 --set shuffle.store.memory=0 >/dev/null & until compgen -G 'scratch/*/*.data' "
          ">/dev/null; do sleep 0.1; done; "
          "kill $!; wait $! || ls scratch"),
      "");
}

TEST_F(UnderMpirun, AWaitingRankSleeps) {
  // Fields 14 and 15 are CPU time, in hundredths of a second. Three ranks that spun would use up every core.
  const std::string ticks = "$(for id in $ids; do cat /proc/$id/stat; done | awk '{ t += $14 + $15 } END { print t }')";
  const std::string used = run(start_on_fifo("ranks 3 faro sort fifo -T scratch -o out") +
                               fmt::format("ids=$(pgrep -x faro -P $job,$(pgrep -d, -P $job)); sleep 1; before={0}; "
                                           "sleep 3; echo $(wc -w <<<$ids) $(({0} - before)); "
                                           "exec 3>&-; wait $job",
                                           ticks));
  ASSERT_THAT(used, testing::StartsWith("3 "));
  EXPECT_LT(std::stoi(used.substr(2)), 60);
}

}  // namespace
}  // namespace faro::test
