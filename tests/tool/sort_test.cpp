#include <fmt/format.h>

#include <algorithm>
#include <random>
#include <string>
#include <vector>

#include "tool/messages.hpp"

namespace faro::test {
namespace {

using namespace std::string_literals;
using Words = std::vector<std::string>;

/// Tables and options that are rich in the corners of each ordering.
class RandomCase {
 public:
  explicit RandomCase(unsigned seed) : random_(seed) {}

  std::string table(char terminator) {
    std::string text;
    for (int row = 0; row < 150; ++row) {
      for (std::size_t cells = below(4); cells != 0; --cells) text += cell() + separator_;
      text += cell() + (terminator == '\0' && chance(5) ? "\n" + cell() : "") + terminator;
    }
    return text;
  }

  std::string options(const std::string& ordering) {
    const std::string global = letters(ordering) + pick({"", "", "s", "u"});
    std::string words = global.empty() ? "" : "-" + global;
    for (std::size_t keys = below(3); keys != 0; --keys) {
      const std::size_t first = 1 + below(3);
      words += fmt::format(" -k{}{}", first, pick({"", "", "", ".2", "b", ".3b"}));
      if (!chance(3)) words += fmt::format(",{}{}", first + below(2), pick({"", "", "", ".2", ".0"}));
      if (chance(2)) words += letters(ordering);
    }
    return separator_ == ":" || chance(3) ? fmt::format("{} -t '{}'", words, separator_) : words;
  }

 private:
  std::size_t below(std::size_t limit) { return random_() % limit; }
  bool chance(std::size_t one_in) { return below(one_in) == 0; }
  std::string pick(const Words& words) { return words[below(words.size())]; }

  std::string cell() {
    static const Words pieces = {"a",
                                 "b",
                                 "B",
                                 "Z",
                                 "z",
                                 "chr",
                                 "_",
                                 "~",
                                 ".",
                                 ".",
                                 "..",
                                 "-",
                                 "-",
                                 "+",
                                 " ",
                                 "\t",
                                 ",",
                                 ".tar",
                                 ".gz",
                                 "rc",
                                 "é",
                                 "\x01",
                                 "\r",
                                 "\x7f",
                                 "0",
                                 "0",
                                 "00",
                                 "1",
                                 "2",
                                 "9",
                                 "10",
                                 "1.5",
                                 ".50",
                                 "e",
                                 "e3",
                                 "e-2",
                                 "e9999",
                                 "0x",
                                 "p1",
                                 "inf",
                                 "K",
                                 "k",
                                 "M",
                                 "m",
                                 "G",
                                 "Y",
                                 "jan",
                                 "FEB",
                                 "Dec",
                                 "may",
                                 "\0"s,
                                 "\xff",
                                 std::string(30, '9'),
                                 std::string(300, '7')};
    std::string text;
    for (std::size_t count = below(5); count != 0; --count) text += pick(pieces);
    return text;
  }

  std::string letters(const std::string& ordering) {
    std::string text = chance(5) ? "" : ordering;
    for (const char letter : {'b', 'f', 'r'}) text.append(chance(4) ? 1 : 0, letter);
    return text;
  }

  std::mt19937 random_;
  const std::string separator_ = pick({" ", "\t", ":"});
};

class GnuOrdering : public testing::TestWithParam<const char*> {};

TEST_P(GnuOrdering, GivesTheBytesOfGnuSort) {
  const TemporaryDirectory directory;
  const std::string ordering = GetParam();
  std::string script = "same() { cmp -s <(sort \"$@\") <(faro sort \"$@\") || echo \"$@\"; }\n";
  for (unsigned round = 0; round < 30; ++round) {
    RandomCase random(round + 100 * static_cast<unsigned char>(ordering[0]));
    const bool zero_terminated = round % 6 == 0;
    directory.write(std::to_string(round), random.table(zero_terminated ? '\0' : '\n'));
    script += fmt::format("same {} {} {}\n", random.options(ordering), zero_terminated ? "-z" : "", round);
  }
  EXPECT_EQ(shell_output(directory, script), "");
}

INSTANTIATE_TEST_SUITE_P(Sort, GnuOrdering, testing::Values("", "n", "g", "h", "M", "V", "d", "i", "di", "Vd", "iV"));

class Sort : public testing::Test {
 protected:
  Sort() { directory_.write("in", "b 10\na 9\nB 2\na 9\n"); }

  /// Sorts `input` as the file "data".
  std::string sorted(const std::string& options, const std::string& input) const {
    directory_.write("data", input);
    return shell_output(directory_, "faro sort data " + options);
  }

  const TemporaryDirectory directory_;
};

TEST_F(Sort, TakesGnuSpellings) {
  directory_.write("list", "in\0in\0"s);
  for (const std::string line :
       {"-nrk2 in", "in -k 2 -n", "--key=2 --numeric-sort --reverse in", "--sort=version --rev -- in",
        "--sort=g -k2 in", "--ignore-case --stable --field-separator=' ' -k1,1 in", "--unique --dictionary-order in",
        "- <in", "-S 100000 in", "-S 70000000b in", "--buffer-size=20% in",
        "-S 1g --parallel=2 --temporary-directory=. in", "--files0-from=list", "--files0-from=- <list",
        "-m -k2n <(sort -k2n in) <(echo z 9)", "-msu -k2,2n <(sort -k2n in) <(echo A 9)"}) {
    EXPECT_EQ(shell_output(directory_, "faro sort " + line), shell_output(directory_, "sort " + line)) << line;
  }
}

TEST_F(Sort, ReadsABareBufferSizeAsKibibytesButNotABareMemory) {
  EXPECT_THAT(shell(directory_, "faro sort -S 102400 --verbose in").err, testing::HasSubstr("100.0 MiB"));
  EXPECT_THAT(shell(directory_, "faro sort --memory 102400 in").err, testing::HasSubstr("64"));
}

TEST_F(Sort, OrdersFloatsOfEveryClass) {
  EXPECT_EQ(sorted("-gs", "inf\n1e-4940\n-nan\n0\nnan\n-0\nx\n-inf\n-0x10\n-15\n"),
            "x\nnan\n-nan\n-inf\n-0x10\n-15\n0\n-0\n1e-4940\ninf\n");
}

TEST_F(Sort, RefusesWhatGnuSortRefuses) {
  directory_.write("list", "in\0"s);
  directory_.write("gap", "in\0\0"s);
  const std::vector<std::pair<std::string, std::string>> cases = {{"-ng in", "-gn are incompatible"},
                                                                  {"-k1Mh in", "-hM are incompatible"},
                                                                  {"-dn in", "-dn are incompatible"},
                                                                  {"-V --sort=month -k1 in", "-MV are incompatible"},
                                                                  {"-cC in", "-c and -C"},
                                                                  {"-c in in", "one input"},
                                                                  {"-c -o out in", "-o"},
                                                                  {"-o a -o b in", "two different outputs"},
                                                                  {"-t, -t: in", "two different separators"},
                                                                  {"-t ab in", "one byte"},
                                                                  {"-k0 in", "counts from 1"},
                                                                  {"-k1.0 in", "counts from 1"},
                                                                  {"-k1, in", "a field number is missing"},
                                                                  {"-k1x in", "'x' is none of the flags"},
                                                                  {"-k price in", "--header"},
                                                                  {"in -k", "-k needs a value"},
                                                                  {"--stable=1 in", "takes no value"},
                                                                  {"--sort=size in", "'size'"},
                                                                  {"--check=loud in", "'loud'"},
                                                                  {"-S 1x in", "'1x' is not a size"},
                                                                  {"--ignore in", "ambiguous"},
                                                                  {"--files0-from=list in", "--files0-from"},
                                                                  {"--files0-from=gap", "name 2 is empty"},
                                                                  {"--files0-from=/dev/null", "names no file"},
                                                                  {"--files0-from=absent", "absent"}};
  for (const auto& [line, words] : cases) {
    // GNU sort exits with 1, not 2, for a word that an option does not know.
    EXPECT_NE(shell(directory_, "sort " + line).status, 0) << line;
    expect_refusal(directory_, "faro sort " + line, {words});
  }
  EXPECT_EQ(shell_output(directory_, "faro sort -ng -k1,1f in"), shell_output(directory_, "sort -ng -k1,1f in"));
}

TEST_F(Sort, RefusesByNameWhatItLacks) {
  for (const std::string option : {"-R", "--random-sort", "--random-source=in", "--sort=random", "--debug",
                                   "--batch-size=4", "--compress-program=gzip"}) {
    expect_refusal(directory_, "faro sort in " + option, {option.substr(0, option.find('=')), "not supported"});
  }
}

TEST_F(Sort, RefusesFormatsThatContradictEachOther) {
  const std::vector<std::pair<std::string, std::string>> cases = {
      {"--csv --jsonl", "only one of"}, {"--jsonl --header", "--header"}, {"--jsonl -t,", "-t"},
      {"--jsonl -k1,1", "path"},        {"--fixed 4:2 -z", "-z"},         {"--fixed 4:2 -n", "only -r"},
      {"--fixed 4", "RECORD:KEY"},      {"--fixed 4:5", "from 1 to 4"},   {"--comment ''", "empty"},
      {"--compress xz", "'xz'"},        {"--csv -k2,1", "ends before"},   {"-k 0:n", "count from 1"}};
  for (const auto& [line, words] : cases) expect_refusal(directory_, "faro sort in " + line, {words});
}

TEST_F(Sort, ChecksAsGnuSortDoes) {
  directory_.write("ordered", "a\na\nb\n");
  for (const std::string line : {"-c ordered", "-cu ordered", "-cr ordered", "-C in", "--check=silent in",
                                 "--check <ordered", "-c /dev/null", "-c -k2,2nr -s in"}) {
    const ShellResult ours = shell(directory_, "faro sort " + line);
    const ShellResult theirs = shell(directory_, "sort " + line);
    EXPECT_EQ(ours.status, theirs.status) << line;
    EXPECT_EQ(ours.err.empty(), theirs.err.empty()) << line;
    EXPECT_EQ(ours.out, "");
  }
  expect_message(directory_, "faro sort -c in", 1, {"in:2: disorder: 'a 9'"});
}

TEST_F(Sort, EndsQuietlyAndCleansUpWhenItsReaderLeaves) {
  const ShellResult result = shell(
      directory_,
      "mkdir scratch; seq 1000000 >big; env --default-signal=PIPE faro sort -T scratch big | head -1; ls -A scratch");
  EXPECT_EQ(result.out, "1\n");
  EXPECT_EQ(result.err, "");
}

TEST_F(Sort, ComparesDecodedCsvFields) {
  const std::string csv = "id,note,x\r\n1,\"b,\nb\",1\r\n2,b,2\r\n3,\"a\"\"\",3\r\n4,\"b\",0\r\n";
  const std::string by_note = "id,note,x\r\n3,\"a\"\"\",3\r\n2,b,2\r\n4,\"b\",0\r\n1,\"b,\nb\",1\r\n";
  for (const std::string key : {"note", "NOTE:", "2,2", "2:", "2.1,2.2"}) {
    EXPECT_EQ(sorted("--csv -k " + key, csv), by_note) << key;
  }
  EXPECT_EQ(sorted("--csv -k2r", csv), "id,note,x\r\n1,\"b,\nb\",1\r\n2,b,2\r\n4,\"b\",0\r\n3,\"a\"\"\",3\r\n");
  EXPECT_EQ(sorted("--csv --no-header -n", "\"10\",a\n9,b\n"), "9,b\n\"10\",a\n");
  EXPECT_EQ(sorted("--csv -u -k dc:title -k 2024_q", "dc:title,2024_q\nb,1\n\"b\",1\na,2\n"),
            "dc:title,2024_q\na,2\nb,1\n");
  expect_refusal(directory_, "faro sort --csv -k titel data", {"titel", "dc:title"});
}

TEST_F(Sort, ReadsNamedNumbersExactly) {
  const Words ascending = {"",
                           "-1e400",
                           "-10.5",
                           "-10",
                           "-0.002",
                           "-0",
                           "1e-400",
                           "0.0999",
                           ".1",
                           " 2 ",
                           "+3",
                           "99999999999999999999998",
                           "99999999999999999999999",
                           "1E23"};
  std::string forwards;
  std::string backwards;
  for (const std::string& number : ascending) {
    forwards += "k\t" + number + "\n";
    backwards.insert(0, "k\t" + number + "\n");
  }
  EXPECT_EQ(sorted("--header -k price:n", "key\tprice\n" + backwards), "key\tprice\n" + forwards);
  EXPECT_EQ(sorted("-k 2:nr", forwards), backwards);
  EXPECT_EQ(sorted("-u -k 1:n", "100\n1e2\n0100.00\n0.1e3\n"), "100\n");
  EXPECT_EQ(sorted("-k 1:h", "1G\n3\n2KiB\n"), "3\n2KiB\n1G\n");
}

TEST_F(Sort, PlacesOrSkipsBadRecords) {
  directory_.write("sales.csv", "item;price\na;3\nb;12,5\nc;1\nd\n");
  directory_.write("short.csv", "item;price\na;3\nd\n");
  const std::string job = "faro sort --csv -t';' -k price:n ";
  expect_refusal(directory_, "head -4 sales.csv >comma.csv; " + job + "comma.csv",
                 {"comma.csv:3", "'12,5'", "--decimal-comma"});
  expect_refusal(directory_, job + "short.csv", {"short.csv:3", "price"});
  for (const std::string flag : {"g", "h"}) {
    expect_refusal(directory_, "faro sort --csv -t';' comma.csv -k2,2" + flag, {"comma.csv:3", "'12,5'"});
  }
  const ShellResult result =
      shell(directory_, "ranks 2 " + job + "--skip-bad --set input.split_size=8 sales.csv short.csv");
  EXPECT_EQ(result.out, "item;price\nc;1\na;3\na;3\n");
  EXPECT_EQ(result.err, "faro: skipped 3 bad records\n");
  EXPECT_EQ(shell(directory_, job + "--skip-bad -q sales.csv").err, "");
}

TEST_F(Sort, OrdersJsonValuesByTypeAndThenByValue) {
  const std::string ascending =
      "{\"k\":null}\n{\"k\":false}\n{\"k\":true}\n{\"k\":9}\n{\"k\":1e1}\n{\"k\":\"1\"}\n{\"k\":\"\\u0061\"}\n"
      "{\"k\":\"b\"}\n{\"k\":[1]}\n{\"k\":{}}\n";
  const std::string descending = sorted("--jsonl -k .k:r", ascending);
  EXPECT_EQ(descending, shell_output(directory_, "tac data"));
  EXPECT_EQ(sorted("--jsonl -k .k", descending), ascending);
  EXPECT_EQ(sorted("--jsonl -k .t.s:n", "{\"t\":{\"s\":\"10\"}}\n{\"t\":{\"s\":9}}\n"),
            "{\"t\":{\"s\":9}}\n{\"t\":{\"s\":\"10\"}}\n");
  expect_refusal(directory_, "head -1 data >one; faro sort --jsonl -k .absent one", {"no record of one", ".absent"});
}

TEST_F(Sort, OrdersFixedRecordsByKeyAndThenWhole) {
  EXPECT_EQ(sorted("--fixed 3:1", "b\n2a\0002b\n1"s), "a\0002b\n1b\n2"s);
  EXPECT_EQ(sorted("--fixed 3:1 -s", "b.2a..b.1"), "a..b.2b.1");
  EXPECT_EQ(sorted("--fixed 3:1 -ur", "a..b.2b.1"), "b.2a..");
}

TEST_F(Sort, MakesEvenPartsWhereAFewLongLinesHaveHalfOfTheBytes) {
  std::string text;
  for (int line = 0; line < 300'000; ++line) {
    text += (line % 100 == 0 ? std::string(4000, 'z') : std::string(40, 'a')) + std::to_string(line) + '\n';
  }
  directory_.write("in", text);
  const std::string largest =
      shell_output(directory_, "faro sort in --set shuffle.partitions=8 -o out/; stat -c %s out/part-* | sort -rn");
  EXPECT_LT(std::stoul(largest), text.size() / 8 * 5 / 4);
}

TEST_F(Sort, KeepsCommentsAndTheHeaderOnTop) {
  EXPECT_EQ(sorted("--comment '#' -k1,1V", "#x\n#y\nchr10 1\nchr2 5\n"), "#x\n#y\nchr2 5\nchr10 1\n");
  EXPECT_EQ(sorted("--skip-lines 1 --header -r", "Title\nname\na\nb\n"), "name\nb\na\n");
  EXPECT_EQ(shell_output(directory_, "faro sort in --compress gzip -o out/ && zcat out/part-*.gz"),
            "B 2\na 9\na 9\nb 10\n");
}

}  // namespace
}  // namespace faro::test
