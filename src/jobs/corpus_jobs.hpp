// The jobs that clean a corpus. They are collective, and throw Error.
#pragma once

#include <variant>

#include <map>

#include "jobs/table_jobs.hpp"

namespace faro::detail {

struct TextCorpus {
  JobSource source;
  /// Without it, the text is the whole record.
  std::optional<Field> text;
  /// The field that `DedupOptions::keep` names.
  std::optional<Field> merit = {};
};

struct ParquetCorpus {
  TableJobSource source;
  std::string text;
};

using CorpusSource = std::variant<TextCorpus, ParquetCorpus>;

/// Outputs besides a job's own. Each may be absent.
struct CorpusOutputs {
  /// The records that are left out.
  std::optional<JobOptions> removed;
  /// A row for each record that has a duplicate.
  std::optional<JobOptions> clusters;
};

/// The field that `options.keep` names, or empty. Throws Error for any bad option.
[[nodiscard]] std::string check_dedup_options(const DedupOptions& options);
/// For a dry run: lines that give the chance of finding a pair at each similarity.
[[nodiscard]] std::string describe_chances(const DedupOptions& options);

/// The files at a path, by their extensions. A directory whose files have only one stands for them.
[[nodiscard]] std::map<std::string, std::vector<std::string>> files_by_extension(const Context& context,
                                                                                 const std::string& path);

// Each returns the lines of a summary.
[[nodiscard]] std::vector<std::string> run_dedup(const CorpusSource& source, const DedupOptions& dedup,
                                                 const CorpusOutputs& outputs, const JobOptions& options);
[[nodiscard]] std::vector<std::string> run_decontaminate(const CorpusSource& source,
                                                         const std::vector<CorpusSource>& references, int ngram,
                                                         const CorpusOutputs& outputs, const JobOptions& options);

}  // namespace faro::detail
