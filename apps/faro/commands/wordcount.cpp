#include <algorithm>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <utility>

#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/faro.hpp"

namespace faro::tool {
namespace {

using WordCount = std::pair<std::string, std::uint64_t>;

bool is_space(char byte) { return byte == ' ' || (byte >= '\t' && byte <= '\r'); }

void emit_words(std::string_view line, Emit<WordCount>& emit) {
  for (const char* at = line.begin(); at != line.end();) {
    const char* const word = std::find_if_not(at, line.end(), is_space);
    at = std::find_if(word, line.end(), is_space);
    if (at != word) emit(std::string_view(word, at), std::uint64_t{1});
  }
}

class WordCountCommand final : public DataCommand {
  Options own_options() override {
    return {{0, "sorted", "", "put the words in byte order", [this](std::string_view) { sorted_ = true; }}};
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    auto counts = context.read_lines(inputs(operands))
                      .flat_map<WordCount>([](std::string_view line, Emit<WordCount>& emit) { emit_words(line, emit); })
                      .reduce_by_key(std::plus<>{});
    if (sorted_) counts = counts.sort_by_key();
    counts.map([](const WordCount& row) { return fmt::format("{}\t{}", row.first, row.second); })
        .write_lines(output(), write_options());
  }

  bool sorted_ = false;
};

}  // namespace

CommandSpec wordcount_command() {
  return {"wordcount",
          "[INPUT]...",
          "count how often each word occurs",
          {{"faro wordcount corpus/ -o counts.tsv", "count the words of every file in a directory"},
           {"faro wordcount --sorted book.txt.gz", "print them in order"}},
          "Writes WORD, a tab and COUNT, in no particular order. Words are split at ASCII white space.",
          make_command<WordCountCommand>};
}

}  // namespace faro::tool
