#include "cli/command_line.hpp"
#include "cli/corpus_command.hpp"
#include "columns/parse_value.hpp"
#include "commands/commands.hpp"

namespace faro::tool {
namespace {

class DedupCommand final : public CorpusCommand {
  Options own_options() override {
    const auto set_threshold = [this](std::string_view text) {
      const std::optional<double> number = detail::parse_double(text);
      if (!number) refuse("'{}' is not a number, such as 0.8", text);
      dedup_.threshold = *number;
    };
    return corpus_options(
        {{0, "threshold", "S", "the Jaccard similarity from which two texts are linked (default: 0.8)", set_threshold},
         {0, "ngram", "N", "the words in a shingle (default: 5)",
          [this](std::string_view count) { dedup_.ngram = static_cast<int>(parse_number(count, 1, 64)); }},
         {0, "keep", "WHICH", "the one of a group that stays: first (default), longest, max:F or min:F",
          [this](std::string_view which) { dedup_.keep = which; }},
         {0, "clusters", "PATH", "write the file, row and group of each record that has a duplicate",
          sets_output(outputs_.clusters)}});
  }

  void run_job(Context& context, const std::vector<std::string>& operands) override {
    const std::string merit = detail::check_dedup_options(dedup_);
    const detail::CorpusSource corpus = open_corpus(context, operands, merit);
    if (is_dry_run() && context.rank() == 0) {
      fmt::print("{}\n", detail::describe_chances(dedup_));
      static_cast<void>(std::fflush(stdout));
    }
    set_summary(run_dedup(corpus, dedup_, outputs_, job_options()));
  }

  DedupOptions dedup_;
};

}  // namespace

CommandSpec dedup_command() {
  return {"dedup",
          "[INPUT]...",
          "drop near duplicates",
          {{"faro dedup --jsonl -k .text corpus/ -o unique/", "the first of each group of near copies"},
           {"faro dedup -k text --keep longest --clusters groups.jsonl pages.parquet -o unique.parquet",
            "the longest, and a list of the groups"},
           {"faro dedup --threshold 0.7 --dry-run lines.txt", "the chance of finding a pair at each similarity"}},
          "A text is its set of word n-grams, without regard to case, accents, punctuation and spaces. Texts whose\n"
          "similarity reaches the threshold are linked, and each connected group keeps one record. The similarity is\n"
          "estimated, to within about 0.05. Records stay in input order, and one without words always stays.",
          make_command<DedupCommand>};
}

}  // namespace faro::tool
