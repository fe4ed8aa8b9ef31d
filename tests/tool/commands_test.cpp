#include <fmt/format.h>

#include <string>

#include "tool/messages.hpp"

namespace faro::test {
namespace {

using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;

class Tool : public testing::Test {
 protected:
  Tool() { directory_.write("in", "b\nc\na\n"); }

  std::string run(const std::string& line) const { return shell_output(directory_, line); }

  const TemporaryDirectory directory_;
};

using Check = Tool;
using Stream = Tool;
using Gen = Tool;
using Inspect = Tool;
using Help = Tool;
using WordCount = Tool;

TEST_F(WordCount, FindsWordsWhereverTheyFallInALineOfAnyLength) {
  run(R"(awk 'BEGIN { srand(1); for (i = 0; i < 4000; i++) { line = ""
    while (length(line) < i % 200) line = line (rand() < 1 / (2 + i % 37) ? " " : rand() < 0.5 ? "a" : "b")
    print line } }' >in)");
  EXPECT_EQ(
      run("faro wordcount in | sort | cksum"),
      run(R"(awk '{ for (i = 1; i <= NF; i++) n[$i]++ } END { for (w in n) print w "\t" n[w] }' in | sort | cksum)"));
}

TEST_F(Check, FindsTheFirstDisorderWhereverSplitsFall) {
  // Lines have three bytes, so these splits start at a line, inside one, or hold none.
  for (const int split_bytes : {1, 3, 7, 1000}) {
    for (const int line : {2, 3, 4, 9}) {
      run(fmt::format("seq 11 20 | sed '{}s/.*/10/; 10s/.*/00/' >result", line));
      expect_message(directory_, fmt::format("faro check result --set input.split_size={}", split_bytes), 1,
                     {fmt::format("result:{}: disorder: '10'", line)});
    }
  }
}

TEST_F(Check, ReadsPartsAsOneSequenceOnEveryRank) {
  run("mkdir out; seq 1 500 >out/part-0; : >out/part-1; seq 500 900 >out/part-2");
  EXPECT_EQ(run("ranks 3 faro check -n out --set input.split_size=100 --metrics m.json && grep -m1 -o 'records_in\": "
                "[0-9]*' m.json"),
            "records_in\": 901\n");
  expect_message(directory_, "ranks 2 faro check -nu out", 1, {"part-2:1: disorder: '500'"});
}

TEST_F(Check, SaysHowTheRecordsDiffer) {
  EXPECT_EQ(run("sort in | faro check --same-as in"), "");
  EXPECT_EQ(run("faro check --any-order --same-as <(echo a) --same-as <(echo c; echo b) in"), "");
  EXPECT_EQ(run("faro check -u --same-as in --same-as in <(sort in)"), "");
  expect_message(directory_, R"(printf 'a\nb\nd\n' | faro check --same-as in)", 1, {"'c': the result has 1 too few"});
  expect_message(directory_, R"(printf 'a\nb\nc\nc\nc\n' | faro check --same-as in)", 1,
                 {"has 5 and should have 3", "'c': the result has 2 too many"});
  expect_refusal(directory_, "faro check --any-order in", {"--same-as"});
  expect_refusal(directory_, "faro check in -o out", {"-o"});
}

TEST_F(Check, TakesFormatsAndNamedKeys) {
  directory_.write("in.csv", "n,price\r\na,10\r\nb,x\r\nc,9");
  EXPECT_EQ(run("rules='--csv -k price:n --skip-bad'; faro sort $rules in.csv -o out.csv && faro check $rules "
                "--same-as in.csv out.csv"),
            "");
  expect_message(directory_, "faro check --csv -k price out.csv", 1, {"out.csv:3"});
}

TEST_F(Stream, CountsWithAndWithoutACombiner) {
  directory_.write("sum", R"(awk -F'\t' '$1 != key && NR > 1 {print key "\t" n; n = 0} {key = $1; n += $2}
                                         END {if (NR) print key "\t" n}')");
  const std::string job =
      R"(faro stream --mapper "sed 's/$/\t1/'" --reducer 'sh sum' --set input.split_size=30K keys )";
  const std::string expected = run(R"(seq 50000 | cut -c1-2 | tee keys | sort | uniq -c | awk '{print $2 "\t" $1}')");
  EXPECT_EQ(run(job + "| sort"), expected);
  EXPECT_EQ(run("ranks 2 " + job + "--combiner 'sort -c && echo x' | grep -c x"), "1\n");
  EXPECT_EQ(run("ranks 2 " + job + "--combiner 'sh sum' | sort"), expected);
}

TEST_F(Stream, GivesAReducerWholeLinesByKeyAndThenInInputOrder) {
  directory_.write("pairs", "b\t2\na\x01\nb\na\t9\nb\t\n\nb\t1\tx");
  EXPECT_EQ(run("faro stream --mapper 'head -c -1' --reducer cat --set shuffle.partitions=1 pairs"),
            "\na\t9\na\x01\nb\t2\nb\nb\t\nb\t1\tx\n");
}

TEST_F(Stream, PumpsAllThreeStreamsAndLongLines) {
  run("seq 300000 >big; head -c 300000 /dev/zero | tr '\\0' x >>big; echo >>big");
  const ShellResult result =
      shell(directory_, "faro stream --mapper 'tee /dev/stderr' --reducer cat big | sort | cmp - <(sort big)");
  EXPECT_EQ(result.status, 0) << result.err;
  EXPECT_THAT(result.err, HasSubstr("said: ..."));
  EXPECT_LT(result.err.size(), 100'000U);
}

TEST_F(Stream, LetsAProgramStopReading) {
  EXPECT_EQ(run("seq 500000 >big; faro stream --mapper 'head -1' --reducer cat --set input.split_size=1G big"), "1\n");
}

TEST_F(Stream, StartsProgramsWithNothingOfFaros) {
  directory_.write(
      "probe",
      R"(exec 2>&1; env | grep -E '^(OMPI|PMIX|PMI)_'; ls /proc/self/fd | xargs; grep -E '^Sig(Blk|Ign)' /proc/self/status | grep -v '0000000$')");
  EXPECT_EQ(run("trap '' PIPE INT; ranks 2 faro stream --mapper 'sh probe; :' --reducer cat in"), "0 1 2 3\n");
}

TEST_F(Stream, ShowsAFailuresCommandHostInputAndWords) {
  const std::string host = run("uname -n | tr -d '\\n'");
  expect_refusal(directory_, "ranks 2 faro stream --mapper 'echo no $((6 * 7)) >&2; exit 3' --reducer cat in -o out",
                 {"`echo no $((6 * 7)) >&2; exit 3` exited with status 3", "on in", "said: no 42", host});
  expect_refusal(directory_, "faro stream --mapper cat --reducer 'kill -9 $$' in -o out", {"signal 9", "on partition"});
  expect_refusal(directory_, "faro stream --reducer cat in", {"--mapper"});
  EXPECT_EQ(run("ls"), "in\n");
}

TEST_F(Stream, RefusesAnEndlessLine) {
  expect_refusal(directory_, "faro stream --mapper 'cat /dev/zero' --reducer cat --memory 64M in",
                 {"8.0 MiB", "--memory"});
}

/// The sleeper holds the FIFO `alive` open, so reading that ends exactly when the sleeper has gone.
TEST_F(Stream, EndsWhatAProgramStartedWhenFaroIsSignalled) {
  for (const std::string signal : {"TERM", "KILL"}) {
    EXPECT_EQ(run(fmt::format(
                  "rm -f alive; mkfifo alive; faro stream -T . --mapper 'sleep 150 >alive & wait' --reducer cat in & "
                  "exec 3<alive; kill -{} $!; timeout 60 cat <&3 && echo gone",
                  signal)),
              "gone\n");
  }
}

TEST_F(Stream, EndsOtherTasksProgramsWhenOneFails) {
  directory_.write("reducer",
                   "if mkdir first; then sleep 150 >alive; else until [ -e go ]; do sleep .02; done; exit 1; fi");
  EXPECT_EQ(
      run("mkfifo alive; faro stream --mapper cat --reducer 'sh reducer' --threads 2 --set shuffle.partitions=2 in & "
          "exec 3<alive; touch go; timeout 60 cat <&3; wait $! || echo $?"),
      "2\n");
}

TEST_F(Gen, GivesOneSeedsBytesAtAnyRanksAndThreads) {
  for (const std::string kind : {"records", "text", "pairs"}) {
    const std::string job = fmt::format("faro gen {} --size 700K --seed ", kind);
    const std::string data = run(job + "1 --threads 1");
    EXPECT_NEAR(static_cast<double>(data.size()), 700 * 1024, 1000) << kind;
    EXPECT_TRUE(run("ranks 2 " + job + "1") == data) << kind;
    EXPECT_FALSE(run(job + "2") == data) << kind;
  }
  EXPECT_EQ(run("faro gen records --size 1000 | awk '{print length}' | uniq -c | xargs"), "10 99\n");
  expect_refusal(directory_, "faro gen words --size 1K", {"records, text or pairs"});
  expect_refusal(directory_, "faro gen text", {"--size"});
}

TEST_F(Inspect, CountsRecordsAndFindsDamage) {
  run("seq 1000 >numbers; mkdir kept; faro sort numbers -T kept --keep-scratch --set shuffle.partitions=3 -o out/");
  EXPECT_EQ(run("faro inspect kept | awk '/^[0-9]/ {rows++; records += $4} END {print rows, records}'"), "3 1000\n");
  const ShellResult damaged = shell(
      directory_, "printf XXXX | dd of=\"$(find kept -name '*.data')\" bs=1 seek=100 conv=notrunc; faro inspect kept");
  EXPECT_EQ(damaged.status, 1);
  EXPECT_THAT(damaged.out, HasSubstr("damaged"));
  expect_refusal(directory_, "faro inspect in", {"not a shuffle index"});
}

TEST_F(Inspect, ReadsSparksIndex) {
  directory_.write("shuffle_0_0_0.index", std::string(15, '\0') + '\5' + std::string(7, '\0') + '\7');
  EXPECT_THAT(run("faro inspect shuffle_0_0_0.index"), HasSubstr("0\t0\t5\n1\t5\t2\n"));
}

TEST_F(Help, ListsSettingsThatSetTakes) {
  EXPECT_EQ(run("faro sort in $(faro settings | grep '^[a-z].*=.' | sed 's/^/--set /')"), "a\nb\nc\n");
  expect_refusal(directory_, "faro sort in --set shuffle.writter=sort", {"shuffle.writter"});
}

TEST_F(Help, LeadsWithExamples) {
  EXPECT_THAT(run("faro | sed -n 3,4p"), StartsWith("Examples:\n  # "));
  EXPECT_EQ(run(R"(for name in $(faro | sed -n '/^Commands:/,/^$/s/^  \([a-z]*\) .*/\1/p'); do
                     faro $name --help | sed -n 3p; done | uniq)"),
            "Examples:\n");
  EXPECT_EQ(run("faro help sort"), run("faro sort -k1 absent --help"));
  EXPECT_THAT(run("faro sort --help"), Not(HasSubstr("--batch-size")));
}

TEST_F(Help, SuggestsWhatWasMeant) {
  expect_refusal(directory_, "faro srot in", {"did you mean sort?"});
  expect_refusal(directory_, "ranks 2 faro sort --memroy=1G in", {"did you mean --memory?"});
  expect_refusal(directory_, "faro sort --ignore in", {"--ignore-case or --ignore-nonprinting"});
  EXPECT_THAT(shell(directory_, "faro xylophone").err, Not(HasSubstr("did you mean")));
}

TEST_F(Help, HasAManPageAndCompletionFromTheSameDefinitions) {
  const std::string built = "built=$(dirname \"$(command -v faro)\"); ";
  const std::string page = run(built + "cat $built/faro.1");
  EXPECT_THAT(page, StartsWith(".TH FARO 1"));
  EXPECT_THAT(page, HasSubstr(R"(\-\-same\-as INPUT)"));
  EXPECT_THAT(page, HasSubstr(R"(\(aq\et\(aq is a tab)"));
  const auto complete = [&](const std::string& words) {
    return run(fmt::format(
        "{}. $built/faro.bash; compopt() {{ :; }}; COMP_WORDS=(faro {}); COMP_CWORD=$((${{#COMP_WORDS[@]}} - 1)); "
        "_faro; echo ${{COMPREPLY[*]}}",
        built, words));
  };
  EXPECT_EQ(complete("so"), "sort\n");
  EXPECT_EQ(complete("stream --ma"), "--mapper\n");
  EXPECT_EQ(complete("sort --set shuffle.wr"), "shuffle.writer=\n");
  EXPECT_EQ(complete("sort i"), "\n");
}

}  // namespace
}  // namespace faro::test
