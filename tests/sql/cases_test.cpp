// Runs the files in cases/, which are in the manner of sqllogictest. A blank line ends each record, and a line that
// starts with # is a comment. A record is one of these:
//
//   file NAME       the lines below it are a file that later queries can read
//   query           a script, a line of ----, and the rows of its last result as CSV
//   error           a script, a line of ----, and lines that its message must have
//
// After `query`, `rowsort` sorts the rows before they are compared, and `header` puts the columns' names above them.
// After either, `type=COLUMN=TYPE`, `null=TEXT` and `param=VALUE` are as the options of `faro sql`.
// An empty row is written (null).
#include <gmock/gmock.h>

#include <algorithm>
#include <filesystem>
#include <fstream>

#include "sql/answers.hpp"
#include "support/ranks.hpp"

namespace faro::test {
namespace {

namespace fs = std::filesystem;

fs::path cases_directory() { return fs::path(FARO_SOURCE_DIRECTORY) / "tests/sql/cases"; }

struct Record {
  std::string place;
  Lines words;
  std::string text = {};
  Lines expected = {};

  [[nodiscard]] bool has(const std::string& word) const { return std::ranges::count(words, word) != 0; }
};

std::vector<Record> read_records(const std::string& name) {
  std::vector<Record> records;
  std::ifstream file(cases_directory() / (name + ".test"));
  enum { kBetween, kInText, kInAnswer } state = kBetween;
  int number = 0;
  for (std::string line; std::getline(file, line);) {
    ++number;
    if (line.empty() || (state == kBetween && line.starts_with('#'))) {
      state = kBetween;
    } else if (state == kBetween) {
      records.push_back({name + ".test:" + std::to_string(number), split_at(' ', line)});
      state = kInText;
    } else if (line == "----") {
      state = kInAnswer;
    } else if (state == kInText) {
      records.back().text += line + '\n';
    } else {
      records.back().expected.push_back(line == "(null)" ? "" : line);
    }
  }
  return records;
}

SqlOptions options_of(const Record& record) {
  SqlOptions options;
  for (const std::string& word : record.words) {
    const Lines parts = split_at('=', word);
    if (parts[0] == "type") options.read.types.emplace_back(parts.at(1), parts.at(2));
    if (parts[0] == "null") options.read.nulls.push_back(parts.at(1));
    if (parts[0] == "param") options.parameters.emplace_back(parts.at(1));
  }
  return options;
}

void check_answer(const Record& record, Answer answer) {
  SCOPED_TRACE(record.place + '\n' + record.text);
  if (record.has("error")) {
    EXPECT_FALSE(record.expected.empty());
    for (const std::string& line : record.expected) EXPECT_THAT(answer.error, testing::HasSubstr(line));
    return;
  }
  ASSERT_EQ(answer.error, "");
  if (!record.has("header")) answer.lines.erase(answer.lines.begin());
  if (record.has("rowsort")) std::ranges::sort(answer.lines);
  EXPECT_EQ(answer.lines, record.expected);
}

/// Works in a directory of its own, so that queries can name files as a user does.
class Cases : public testing::TestWithParam<std::string> {
 protected:
  Cases() { fs::current_path(directory_.path()); }
  ~Cases() override { fs::current_path(origin_); }

  void run(int ranks, const Settings& settings) const {
    const std::vector<Record> records = read_records(GetParam());
    ASSERT_FALSE(records.empty());
    for (const auto& shared : fs::directory_iterator(cases_directory() / "tables"))
      fs::copy(shared.path(), directory_.path());
    for (const Record& record : records) {
      if (record.has("file")) directory_.write(record.words.at(1), record.text);
    }
    run_ranks(ranks, settings, [&](Context& context) {
      for (const Record& record : records) {
        if (record.has("file")) continue;
        const Answer answer = answer_of(context, directory_, record.text, options_of(record));
        if (context.rank() == 0) check_answer(record, answer);
      }
    });
  }

 private:
  const fs::path origin_ = fs::current_path();
  const TemporaryDirectory directory_;
};

TEST_P(Cases, OnOneRank) { run(1, {}); }

TEST_P(Cases, OnThreeRanksWithSpillsAndShuffledJoins) {
  run(3, tight_settings()
             .set("input.split_size", "100")
             .set("shuffle.partitions", "3")
             .set("shuffle.spill.force_records", "3")
             .set("join.broadcast_size", "0"));
}

Lines case_names() {
  Lines names;
  for (const auto& file : fs::directory_iterator(cases_directory())) {
    if (file.path().extension() == ".test") names.push_back(file.path().stem());
  }
  std::ranges::sort(names);
  return names;
}

INSTANTIATE_TEST_SUITE_P(Sql, Cases, testing::ValuesIn(case_names()), [](const auto& test) { return test.param; });

}  // namespace
}  // namespace faro::test
