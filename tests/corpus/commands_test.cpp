#include <fmt/ranges.h>

#include <numeric>
#include <random>

#include "corpus/words.hpp"
#include "tables/tool_fixture.hpp"

namespace faro::test {
namespace {

class CorpusCommands : public ToolFixture {
 protected:
  void write_documents(const std::string& name, const std::vector<std::string>& texts) const {
    std::string lines;
    for (std::size_t id = 0; id < texts.size(); ++id)
      lines += fmt::format(R"({{"id": {}, "text": "{}"}})", id, texts[id]) + '\n';
    directory_.write(name, lines);
  }

  /// The ids that a command keeps, with spaces between them.
  std::string kept(const std::string& command) const {
    return run(command + R"( -q -o kept.jsonl; sed 's/{"id": *\([0-9]*\).*/\1/' kept.jsonl | paste -sd ' ')");
  }
};

TEST_F(CorpusCommands, DedupKeepsTheBytesAndOrderOfWhatStays) {
  const std::string page = words_from(0, 100);
  const std::string stays = fmt::format("{{ \"text\" :\"{}\"}}\n{{\"text\":null}}\n{{}}\n{{\"text\":\"?\"}}\n", page);
  directory_.write(
      "in.jsonl",
      stays + stays + fmt::format("{{\"text\":\"Yes.\"}}\n{{\"text\":\"{}x\"}}\n{{\"text\":\"yes\"}}\n", page));
  EXPECT_EQ(run("faro dedup -k .text in.jsonl"), stays + stays.substr(stays.find('\n') + 1) + "{\"text\":\"Yes.\"}\n");
  EXPECT_THAT(warning("faro dedup -k .text in.jsonl"),
              testing::MatchesRegex("faro: kept 8 of 11 records, with .* of text; 4 of them had no text\nfaro: the "
                                    "largest groups have 3, 2 records\n"));
}

TEST_F(CorpusCommands, DedupReadsEveryFormatAndKeepsByEachRule) {
  const std::string page = words_from(0, 100);
  directory_.write("in.csv", fmt::format("id,score,text\n1,5,{0}\n2,,{0}a b\n3,10,{0}c\n4,-1,{0}\n5,0,other\n", page));
  run("faro sql \"select * from 'in.csv'\" -o in.parquet");
  for (const char* input : {"in.csv", "in.parquet"}) {
    for (const auto& [rule, id] : {std::pair("first", 1), {"longest", 2}, {"max:score", 3}, {"min:score", 4}})
      EXPECT_EQ(run(fmt::format("faro dedup -q -k text --keep {} --select id {}", rule, input)),
                fmt::format("id\n{}\n5\n", id));
    EXPECT_EQ(run(fmt::format("faro dedup -q -k text --where 'id > 2' --limit 1 --select id {}", input)), "id\n3\n");
  }
  EXPECT_EQ(run("printf 'A b\\n\\na, B\\n\\nc\\n' | faro dedup -q"), "A b\n\n\nc\n");
  EXPECT_EQ(run("faro dedup -q </dev/null"), "");
}

TEST_F(CorpusCommands, DedupListsItsGroupsAndWhatItRemoves) {
  write_documents("a.jsonl", {"skipped", "one", "two"});
  write_documents("b.jsonl", {"two", "alone", "One", "two"});
  EXPECT_EQ(
      kept("faro dedup -k .text a.jsonl b.jsonl --where \"text <> 'skipped'\" --clusters groups --removed gone.jsonl"),
      "1 2 1\n");
  EXPECT_EQ(run("cat gone.jsonl"), run("sed 2d b.jsonl"));
  EXPECT_EQ(run("cat groups"), R"({"file":"a.jsonl","row":2,"cluster":1,"kept":true}
{"file":"b.jsonl","row":3,"cluster":1,"kept":false}
{"file":"a.jsonl","row":3,"cluster":2,"kept":true}
{"file":"b.jsonl","row":1,"cluster":2,"kept":false}
{"file":"b.jsonl","row":4,"cluster":2,"kept":false}
)");
}

TEST_F(CorpusCommands, ChainsInAnyOrderGiveOneAnswerAtAnyRanksWithOrWithoutRounds) {
  constexpr std::uint64_t kChains = 7;
  std::vector<std::uint64_t> links(3000);
  std::iota(links.begin(), links.end(), 0);
  std::ranges::shuffle(links, std::mt19937(5));
  std::vector<std::string> texts;
  std::vector<std::size_t> firsts;
  for (std::set<std::uint64_t> seen; const std::uint64_t link : links) {
    if (seen.insert(link % kChains).second) firsts.push_back(texts.size());
    texts.push_back(words_from(link % kChains * 100'000 + link / kChains, 100));
  }
  write_documents("in.jsonl", texts);
  const std::string expected = fmt::format("{}\n", fmt::join(firsts, " "));
  EXPECT_EQ(kept("faro dedup -k .text in.jsonl --clusters alone"), expected);
  EXPECT_EQ(kept("ranks 3 faro dedup -k .text in.jsonl --clusters spread --set input.split_size=100K --metrics m.json "
                 "--set shuffle.partitions=5 --set shuffle.spill.force_records=500"),
            expected);
  run("cmp alone spread");
  EXPECT_THAT(std::stoi(run("grep -o 'components > large star' m.json | wc -l")),
              testing::AllOf(testing::Gt(1), testing::Lt(12)));
}

TEST_F(CorpusCommands, ASharedTemplateHidesNoCopyAndJoinsNoOthers) {
  constexpr std::uint64_t kPages = 4000;
  std::vector<std::string> texts;
  for (std::uint64_t page = 0; page < 2 * kPages; ++page)
    texts.push_back(words_from(0, 150) + words_from(1000 + page % kPages * 100, page < kPages ? 50 : 44));
  write_documents("in.jsonl", texts);
  EXPECT_EQ(kept("faro dedup -k .text in.jsonl"), run(fmt::format("seq -s ' ' 0 {}", kPages - 1)));
}

TEST_F(CorpusCommands, PagesThatAreMostlyOneTemplateAreNotChained) {
  std::vector<std::string> texts;
  for (std::uint64_t page = 0; page < 10'000; ++page)
    texts.push_back(words_from(0, 170) + words_from(1000 + page * 40, 36));
  write_documents("in.jsonl", texts);
  EXPECT_GE(std::stoi(run("faro dedup -q -k .text in.jsonl | wc -l")), 9990);
}

TEST_F(CorpusCommands, SkippedRecordsAreInNoOutput) {
  directory_.write("in.jsonl", "{\"text\":\"a\"}\n{\"text\":\n{\"text\":\"A\"}\n{\"text\":\"b\"}\n");
  directory_.write("test.txt", "a\n");
  EXPECT_EQ(run("faro dedup -k .text --skip-bad in.jsonl --removed gone.parquet"),
            "{\"text\":\"a\"}\n{\"text\":\"b\"}\n");
  EXPECT_EQ(run("faro sql \"select * from 'gone.parquet'\""), "text\nA\n");
  const std::string job = "faro decontaminate -k .text --skip-bad in.jsonl --against test.txt --ngram 1";
  EXPECT_EQ(run(job), "{\"text\":\"b\"}\n");
  EXPECT_THAT(warning(job), testing::HasSubstr("skipped 1 "));
}

TEST_F(CorpusCommands, AHugeGroupKeepsTheCap) {
  const ShellResult done =
      shell(directory_, "seq 200000 | sed 's/.*/the same page/' >in; ranks 2 faro dedup in --memory 64M");
  EXPECT_EQ(done.out, "the same page\n") << done.err;
  EXPECT_LE(done.peak_mib, 64);
}

TEST_F(CorpusCommands, DecontaminateFindsNgramsAndWholeShortTexts) {
  directory_.write("long.jsonl", fmt::format("{{\"q\": \"{}\"}}\n{{\"q\": null}}\n", words_from(0, 30)));
  directory_.write("short.txt", words_from(100, 8) + '\n' + words_from(200, 7) + '\n' + words_from(10, 13) + '\n');
  const std::string filler = words_from(1000, 700);
  write_documents("in.jsonl",
                  {filler + words_from(17, 13), words_from(0, 12) + filler, filler + words_from(100, 8) + filler,
                   words_from(101, 8), words_from(200, 7), words_from(5, 20), ""});
  const std::string job =
      " decontaminate -k .text in.jsonl --against long.jsonl --against more.parquet --against-key .q";
  run("faro sql \"select column1 as q from 'short.txt'\" --no-header -o more.parquet");
  EXPECT_EQ(kept("faro" + job), "1 3 4 6\n");
  EXPECT_EQ(kept("ranks 2 faro" + job + " --set join.broadcast_size=0 --set input.split_size=1K"), "1 3 4 6\n");
  EXPECT_EQ(kept("faro decontaminate -k .text in.jsonl --against short.txt --ngram 7"), "0 1 6\n");
  run("echo 'no document has any of these eight words' | gzip >none.txt.gz");
  EXPECT_THAT(warning("faro" + job + " --against none.txt.gz"),
              testing::MatchesRegex("faro: kept 4 of 7 records, with .* of text\nfaro: removed 2 for long.jsonl\n"
                                    "faro: removed 2 for more.parquet\nfaro: removed 0 for none.txt.gz\n"));
}

TEST_F(CorpusCommands, EachFileInADirectoryOfReferencesHasItsOwnFormatAndMustBeOfUse) {
  write_documents("in.jsonl", {words_from(0, 9), words_from(100, 9), words_from(200, 9), words_from(300, 9)});
  run("mkdir tests");
  directory_.write("tests/a.txt", words_from(0, 4) + ',' + words_from(4, 5) + '\n');
  directory_.write("tests/b.csv", "text\n" + words_from(100, 9) + '\n');
  write_documents("tests/c", {words_from(200, 9)});
  const std::string job = "faro decontaminate -k text in.jsonl --against tests/";
  EXPECT_EQ(kept(job), "3\n");
  expect_refusal(directory_, "mkdir -p tests/more/_temporary; " + job, {"tests/more", "unfinished"});
  run("rm -r tests/more");
  directory_.write("tests/d", fmt::format("{{\"question\":\"{}\"}}\n", words_from(300, 9)));
  expect_refusal(directory_, job, {"tests/d", "--against-key"});
  expect_refusal(directory_, job + "a.txt -o tests/a.txt", {"overlaps tests/a.txt"});
  expect_refusal(directory_, job + "absent", {"tests/absent"});
  expect_refusal(directory_, ": >tests/e.txt; " + job + "e.txt", {"empty"});
}

TEST_F(CorpusCommands, TheTextOfAListOrAStructIsItsValues) {
  directory_.write("in.jsonl", R"({"id":0,"chat":[{"say":"one\ntwo"},{"say":"caf\u00e9"}]}
{"id":1,"chat":[{"say":"one two café"}]}
{"id":2,"chat":[{"say":"other"}]}
)");
  run("echo 'one two cafe' >test.txt; faro sql \"select * from 'in.jsonl'\" -o in.parquet");
  for (const std::string input : {"in.jsonl", "in.parquet"}) {
    EXPECT_EQ(kept("faro dedup -k chat " + input), "0 2\n");
    EXPECT_EQ(kept("faro decontaminate -k chat --against test.txt --ngram 3 " + input), "2\n");
  }
}

TEST_F(CorpusCommands, BadOptionsAreRefusedBeforeAnythingIsWritten) {
  write_documents("in.jsonl", {"a", "a"});
  expect_refusal(directory_, "faro dedup in.jsonl", {"give -k"});
  expect_refusal(directory_, "faro dedup -k .txet in.jsonl", {".txet"});
  expect_refusal(directory_, "faro dedup -k .text --threshold 80 in.jsonl", {"threshold", "80"});
  expect_refusal(directory_, "faro dedup -k .text --keep last in.jsonl", {"longest"});
  expect_refusal(directory_, "faro dedup -k .text --removed ./in.jsonl in.jsonl", {"overlaps in.jsonl"});
  expect_refusal(directory_, "faro dedup -k .text --clusters out/c.jsonl in.jsonl -o out/", {"overlaps out/"});
  expect_refusal(directory_, "faro dedup -k .text --clusters c.jsonl --select absent in.jsonl", {"absent"});
  expect_refusal(directory_, "faro decontaminate -k .text in.jsonl", {"--against"});
  EXPECT_EQ(run("ls; wc -l <in.jsonl"), "in.jsonl\n2\n");
}

TEST_F(CorpusCommands, ADryRunPrintsTheChances) {
  EXPECT_THAT(result("dedup --dry-run", "a\n"), testing::ContainsRegex("20 bands of 8.*0.60 +0.000%.*0.90 +99.99"));
}

TEST_F(CorpusCommands, DedupGoesOnFromACheckpoint) {
  std::vector<std::string> texts;
  for (std::uint64_t page = 0; page < 600; ++page) texts.push_back(words_from(page / 300 * 10'000 + page, 100));
  write_documents("in.jsonl", texts);
  // The limit on a file's size stops the first run part of the way.
  const std::string job =
      "faro dedup -k .text in.jsonl --checkpoint saved --set shuffle.spill.force_records=100 --removed gone/";
  run("mkdir gone; faro dedup -q -k .text in.jsonl --removed expected.jsonl >/dev/null");
  EXPECT_EQ(shell(directory_, "ulimit -f 500; " + job + " --threads 1 -q -o kept.jsonl").status, 2);
  EXPECT_EQ(kept(job + " --metrics m.json"), "0 300\n");
  EXPECT_EQ(run("cat gone/part-*"), run("cat expected.jsonl"));
  run("grep -q '\"resumed_tasks\": *[1-9]' m.json");
}

}  // namespace
}  // namespace faro::test
