#pragma once

#include "cli/data_command.hpp"
#include "jobs/corpus_jobs.hpp"

namespace faro::tool {

/// A command that leaves out some of a corpus's records, by their texts.
class CorpusCommand : public DataCommand {
 protected:
  /// `own` come after -k, and before the options of formats.
  [[nodiscard]] Options corpus_options(const Options& own);
  /// For an option that names one more output.
  [[nodiscard]] std::function<void(std::string_view)> sets_output(std::optional<detail::JobOptions>& output);

  /// Collective. It refuses any output that is bad, or that overlaps another or one of `operands` and `other_inputs`.
  /// `merit` may be empty.
  [[nodiscard]] detail::CorpusSource open_corpus(const Context& context, const std::vector<std::string>& operands,
                                                 const std::string& merit, std::vector<std::string> other_inputs = {});
  /// Collective, after open_corpus(). The files have one extension. That gives their format, or else the corpus does.
  [[nodiscard]] detail::CorpusSource open_reference(const Context& context, const std::vector<std::string>& paths,
                                                    std::string_view extension, const std::optional<std::string>& key);

  detail::CorpusOutputs outputs_;

 private:
  [[nodiscard]] bool writes_comments() const override { return true; }
  [[nodiscard]] bool takes_clauses() const override { return true; }
  [[nodiscard]] bool has_one_write() const override { return !outputs_.removed && !outputs_.clusters; }

  void reserve_other_outputs(const Context& context, std::vector<std::string> taken,
                             std::optional<Format::Kind> records);

  std::optional<std::string> key_;
  FormatOptions format_;
  BadRecords bad_records_;
};

}  // namespace faro::tool
