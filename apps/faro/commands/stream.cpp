#include <algorithm>
#include <string>
#include <string_view>
#include <utility>

#include "cli/data_command.hpp"
#include "commands/commands.hpp"
#include "faro/context.hpp"

namespace faro::tool {
namespace {

/// The value keeps its tab, so a line that has none comes back as it was.
using Pair = std::pair<std::string, std::string>;

std::string_view key_of(std::string_view line) { return line.substr(0, line.find('\t')); }

class StreamCommand final : public DataCommand {
  Options own_options() override {
    const auto sets = [](std::string& command) {
      return [&command](std::string_view text) {
        if (text.empty()) refuse("the command is empty");
        command = text;
      };
    };
    return {{0, "mapper", "CMD", "turns a piece of the input into KEY TAB VALUE lines", sets(mapper_)},
            {0, "combiner", "CMD", "shrinks one mapper's lines, which it reads sorted by key", sets(combiner_)},
            {0, "reducer", "CMD",
             "turns all the lines of some keys, sorted by key, into output (default: none, and no shuffle)",
             sets(reducer_)}};
  }

  [[nodiscard]] bool runs_user_code() const override { return true; }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (mapper_.empty()) refuse("stream needs --mapper; `cat` changes nothing");
    if (reducer_.empty() && !combiner_.empty()) refuse("--combiner needs --reducer");
    Dataset<std::string> lines = context.read_lines(inputs(operands)).pipe(mapper_);
    if (reducer_.empty()) return lines.write_lines(output(), write_options());
    if (!combiner_.empty()) {
      lines = lines.sort_within_partitions([](std::string_view line) { return key_of(line); }).pipe(combiner_);
    }
    lines
        .flat_map<Pair>([](std::string_view line, Emit<Pair>& emit) {
          const std::string_view key = key_of(line);
          emit(key, line.substr(key.size()));
        })
        .repartition_and_sort(HashPartitioner{})
        .map([](const Pair& pair) { return pair.first + pair.second; })
        .pipe(reducer_)
        .write_lines(output(), write_options());
  }

  std::string mapper_;
  std::string combiner_;
  std::string reducer_;
};

}  // namespace

CommandSpec stream_command() {
  return {
      "stream",
      "[INPUT]...",
      "run any programs as mapper and reducer",
      {{"faro stream --mapper ./map.py --reducer ./reduce.py logs/ -o out/", "a Hadoop Streaming job"},
       {"faro stream --mapper 'cut -f3' --reducer 'uniq -c' events.tsv", "count the values of a column"}},
      "Each task runs its CMD once, with sh -c, even if it has no lines to give. A line's key is what comes before\n"
      "its first tab, or all of it. Lines with equal keys reach one reducer, in input order. A CMD that exits with\n"
      "any status but 0 fails its task, as grep does when nothing matches. Its memory is outside --memory.",
      make_command<StreamCommand>};
}

}  // namespace faro::tool
