// Runs the examples in the docs. In a `console` block, a line that starts with "$ " is a command, which goes on over
// lines that start with "> ". The lines up to the next command are its output. A page runs in one directory, in order.
#include <gtest/gtest.h>

#include <fstream>
#include <string>
#include <vector>

#include "support/shell.hpp"

namespace faro::test {
namespace {

struct PageExample {
  std::string command;
  std::string output;
};

std::vector<PageExample> read_page_examples(const std::string& name) {
  std::ifstream page(FARO_SOURCE_DIRECTORY "/" + name);
  std::vector<PageExample> examples;
  bool in_block = false;
  for (std::string line; std::getline(page, line);) {
    if (line.starts_with("```")) {
      in_block = line == "```console";
    } else if (in_block && line.starts_with("$ ")) {
      examples.push_back({line.substr(2), ""});
    } else if (in_block) {
      PageExample& example = examples.at(examples.size() - 1);
      if (line.starts_with("> ") && example.output.empty()) {
        example.command += '\n' + line.substr(2);
      } else {
        example.output += line + '\n';
      }
    }
  }
  return examples;
}

void run_page_examples(const std::string& name) {
  const TemporaryDirectory directory;
  const std::vector<PageExample> examples = read_page_examples(name);
  ASSERT_FALSE(examples.empty());
  for (const PageExample& example : examples) {
    EXPECT_EQ(shell_output(directory, "exec 2>&1; " + example.command), example.output) << example.command;
  }
}

TEST(Cookbook, EveryCommandPrintsWhatThePageShows) { run_page_examples("docs/cookbook.md"); }

TEST(ParquetPage, EveryCommandPrintsWhatThePageShows) { run_page_examples("docs/parquet.md"); }

TEST(CorpusPage, EveryCommandPrintsWhatThePageShows) { run_page_examples("docs/corpus.md"); }
TEST(SqlPage, EveryCommandPrintsWhatThePageShows) { run_page_examples("docs/sql.md"); }

}  // namespace
}  // namespace faro::test
