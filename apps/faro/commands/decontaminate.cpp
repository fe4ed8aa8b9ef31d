#include "base/paths.hpp"
#include "cli/command_line.hpp"
#include "cli/corpus_command.hpp"
#include "commands/commands.hpp"

namespace faro::tool {
namespace {

class DecontaminateCommand final : public CorpusCommand {
  Options own_options() override {
    return corpus_options(
        {{0, "against", "PATH", "a file or a directory of reference texts; repeatable",
          [this](std::string_view path) { references_.emplace_back(path); }},
         {0, "against-key", "FIELD", "their field that has the text; repeatable (default: as -k)",
          [this](std::string_view field) { keys_.emplace_back(field); }},
         {0, "ngram", "N", "the words that a record must share with one (default: 13)",
          [this](std::string_view count) { ngram_ = static_cast<int>(parse_number(count, 1, 64)); }}});
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    if (references_.empty()) refuse("give the reference texts with --against");
    if (keys_.size() > 1 && keys_.size() != references_.size())
      refuse("give --against-key once, or once for each --against");
    for (const std::string& path : references_) {
      if (path == "-") refuse("--against takes a path, and not standard input");
      if (output() != "-" && detail::are_nested(output(), path))
        refuse("{} cannot be written, since it overlaps {}", output(), path);
    }
    const detail::CorpusSource corpus = open_corpus(context, operands, "", references_);
    std::vector<detail::CorpusSource> references;
    for (std::size_t index = 0; index < references_.size(); ++index) {
      const auto key = keys_.empty() ? std::nullopt : std::optional(keys_[index % keys_.size()]);
      for (const auto& [extension, paths] : detail::files_by_extension(context, references_[index]))
        references.push_back(open_reference(context, paths, extension, key));
    }
    set_summary(run_decontaminate(corpus, references, ngram_, outputs_, job_options()));
  }

  std::vector<std::string> references_;
  std::vector<std::string> keys_;
  int ngram_ = kUsualOverlapWords;
};

}  // namespace

CommandSpec decontaminate_command() {
  return {
      "decontaminate",
      "--against PATH [INPUT]...",
      "drop records that overlap a test set",
      {{"faro decontaminate --jsonl -k .text --against test.jsonl --against-key .question corpus/ -o clean/",
        "the documents that quote no question"}},
      "A record is left out if it shares an n-gram of words with a reference text, or holds a shorter one whole\n"
      "that has at least 8 words. Case, accents, punctuation and spaces do not count. A reference's format follows\n"
      "from its name, and otherwise is the input's.",
      make_command<DecontaminateCommand>};
}

}  // namespace faro::tool
