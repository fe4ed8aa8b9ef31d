#include "jobs/corpus_jobs.hpp"

#include <fmt/ranges.h>

#include <boost/serialization/map.hpp>

#include "base/wording.hpp"
#include "formats/compression/file_type.hpp"
#include "formats/json/json_syntax.hpp"
#include "io/input_files.hpp"
#include "io/output_names.hpp"
#include "jobs/job_input.hpp"
#include "jobs/written_values.hpp"
#include "net/message.hpp"
#include "sql/session.hpp"
#include "table/corpus/near_duplicates.hpp"
#include "table/corpus/overlap.hpp"
#include "table/expressions/functions.hpp"
#include "table/operators/derived_row.hpp"
#include "table/operators/stored_rows.hpp"
#include "text/minhash.hpp"

namespace faro::detail {
namespace {

/// The scan of a corpus, whether that is text or Parquet.
class CorpusInput {
 public:
  /// Collective. It applies `options.where`. `merit_field` may be empty.
  CorpusInput(const CorpusSource& source, JobOptions options, const CorpusOutputs& outputs = {},
              const std::string& merit_field = "") {
    if (const auto* const text = std::get_if<TextCorpus>(&source)) {
      if (outputs.removed && outputs.removed->writes_columns() && !options.select) options.select = "*";
      input_ = records_ = std::make_shared<JobInput>(text->source, options);
    } else {
      input_ = std::make_shared<TableInput>(std::get<ParquetCorpus>(source).source);
    }
    unfiltered_ = input_->plan();
    TableInput::filter({input_.get()}, options);
    // A fault in the select list must not wait for the search.
    if (options.select) static_cast<void>(input_->selected(input_->table(), options));
    if (records_) {
      read_texts(std::get<TextCorpus>(source));
      return;
    }
    documents_ = {input_->plan(), input_->position(),
                  words_of(input_->column(std::get<ParquetCorpus>(source).text).column)};
    if (!merit_field.empty()) merit_ = input_->column(merit_field).column;
  }

  [[nodiscard]] Engine& engine() const { return input_->engine(); }
  [[nodiscard]] const Documents& documents() const { return documents_; }
  [[nodiscard]] const Expr& merit() const { return merit_; }
  [[nodiscard]] const Expr& filename() const { return input_->filename(); }

  /// Its columns are each record's position, its file, and its number there.
  [[nodiscard]] Plan places() const {
    const WindowCall number = bind_window_function({"row_number"}, {});
    const Plan numbered = make_plan(step::Window{{filename()}, {{input_->position()}}, {number}},
                                    {make_plan(step::Reread{}, {unfiltered_})});
    return make_project(numbered, {input_->position(), filename(), number.result});
  }

  /// Actions. The job's own output comes last, so that it shows that all are there.
  void write(const Plan& removed, const Expr& position, const CorpusOutputs& outputs, const JobOptions& options) const {
    const Plan positions = make_project(removed, Exprs{position});
    const auto write_rows = [&](step::Pick::Rows which, const JobOptions& to) {
      const Plan rows =
          make_plan(step::Pick{{input_->position(), positions->columns.front()}, which},
                    {make_plan(step::Reread{}, {drops_records_ ? documents_.plan : input_->plan()}), positions});
      records_ ? records_->write_records(rows, to) : input_->write_columns(input_->table().on(rows), to);
    };
    if (outputs.removed) write_rows(step::Pick::Rows::kListed, *outputs.removed);
    write_rows(step::Pick::Rows::kOthers, options);
  }

 private:
  void read_texts(const TextCorpus& corpus) {
    const bool is_json = records_->format().kind == Format::Kind::kJsonl;
    const Exprs columns = {new_column("text", kTextType), new_column("merit", kBytesType)};
    const auto read = [text = corpus.text, merit = corpus.merit, is_json, rules = records_->rules(),
                       values = ValueReader(is_json, records_->rules())](const Record& record, DerivedRow& row) {
      const std::string_view words = text ? record.field(*text) : record.text();
      const bool is_missing = rules.is_null(words) || (text && is_json && is_json_null(record.raw_field(*text)));
      if (is_missing) {
        row.add_null();
      } else if (text && is_json && record.raw_field(*text).front() != '"') {
        append_json_values(words, row.room_for(words.size()));
        row.add_written();
      } else {
        row.add_view(words);
      }
      merit ? add_order(values.number_or_time(record, *merit), row) : static_cast<void>(row.add_view({}));
    };
    documents_ = {records_->read(input_->plan(), columns, read), input_->position(), columns.front()};
    if (corpus.merit) merit_ = columns.back();
    drops_records_ = corpus.source.bad_records.are_skipped;
  }

  std::shared_ptr<TableInput> input_;
  /// The same input, or null if it is Parquet.
  std::shared_ptr<JobInput> records_;
  Plan unfiltered_;
  Documents documents_;
  Expr merit_;
  /// Whether reading the texts leaves out bad records, which an output must then do too.
  bool drops_records_ = false;
};

struct Tally {
  std::uint64_t records = 0;
  std::uint64_t texts = 0;
  std::uint64_t text_bytes = 0;
};

/// An action.
Tally tally_of(Engine& engine, const Plan& rows, const Expr& text_bytes) {
  const Plan totals = make_aggregate(
      rows, {},
      {bind_aggregate({"count"}), bind_aggregate({"count", {text_bytes}}), bind_aggregate({"sum", {text_bytes}})});
  const std::vector<std::string> cells = collect_texts(engine, totals, "0");
  return {std::stoull(cells.at(0)), std::stoull(cells.at(1)), std::stoull(cells.at(2))};
}

/// Both plans have the column `text_bytes`. It is an action.
std::string describe_kept(Engine& engine, const Plan& given, const Plan& dropped, const Expr& text_bytes) {
  const Tally all = tally_of(engine, given, text_bytes);
  const Tally removed = tally_of(engine, dropped, text_bytes);
  return fmt::format("kept {} of {}, with {} of {} of text{}", all.records - removed.records,
                     counted(all.records, "record"), describe_size(all.text_bytes - removed.text_bytes),
                     describe_size(all.text_bytes),
                     all.texts == all.records ? "" : fmt::format("; {} of them had no text", all.records - all.texts));
}

std::vector<std::string> summarize(Engine& engine, const NearDuplicates& found) {
  constexpr std::uint64_t kShownGroups = 5;
  std::vector<std::string> lines = {describe_kept(engine, found.documents, found.removed(), found.text_bytes)};
  const Plan groups = make_aggregate(found.members, {found.group}, {bind_aggregate({"count"})});
  const Plan largest =
      make_plan(step::Limit{kShownGroups}, {make_plan(step::Sort{{{groups->columns.back(), true}}}, {groups})});
  const std::vector<std::string> sizes = collect_texts(engine, make_project(largest, {groups->columns.back()}), "");
  if (sizes.size() == 1) lines.push_back(fmt::format("the one group has {} records", sizes.front()));
  if (sizes.size() > 1) lines.push_back(fmt::format("the largest groups have {} records", fmt::join(sizes, ", ")));
  return lines;
}

// In these two, `files` has each reference file's origin and its name.

/// A corpus would pass for clean, though nothing was sought.
void require_usable(Engine& engine, const Overlap& overlap, const Plan& files, int ngram) {
  if (count_rows(engine, files) == 0) fail(kBadData, "the references are empty");
  const Plan idle = make_join(step::Join::Kind::kAnti, files, overlap.origins,
                              {call("=", {files->columns[0], overlap.origins->columns[0]})});
  const std::vector<std::string> first =
      collect_texts(engine, make_aggregate(idle, {}, {bind_aggregate({"min", {files->columns[1]}})}), "");
  if (first.front().empty()) return;
  fail(kBadData,
       "the reference {} has no text of {} words or more in its key: name the right field with --against-key, or leave "
       "it out",
       printable(first.front()), std::min(static_cast<std::size_t>(ngram), Overlap::kLeastWholeWords));
}

std::vector<std::string> summarize(const CorpusInput& input, const Overlap& overlap, const Plan& files) {
  const Documents& documents = input.documents();
  const Expr text_bytes = new_column("text_bytes", kBigintType);
  const Plan sizes =
      make_stored(make_project(make_plan(step::Reread{}, {documents.plan}), {documents.position, text_bytes},
                               {documents.position, call("octet_length", {documents.text})}));
  const Plan removed = overlap.removed();
  const Plan dropped = make_plan(step::Pick{{documents.position, removed->columns.front()}}, {sizes, removed});
  std::vector<std::string> lines = {describe_kept(input.engine(), sizes, dropped, text_bytes)};
  const Plan counts = make_aggregate(overlap.matches, {overlap.origin}, {bind_aggregate({"count"})});
  const Plan named =
      make_join(step::Join::Kind::kLeft, files, counts, {call("=", {files->columns[0], counts->columns[0]})});
  const Plan sorted = make_plan(step::Sort{{{files->columns[1]}}}, {named});
  const std::vector<std::string> cells =
      collect_texts(input.engine(), make_project(sorted, {counts->columns[1], files->columns[1]}), "0");
  for (std::size_t cell = 0; cell < cells.size(); cell += 2)
    lines.push_back(fmt::format("removed {} for {}", cells[cell], printable(cells[cell + 1])));
  return lines;
}

/// Groups are numbered from 1, in the order of their first records.
void write_clusters(const CorpusInput& input, const NearDuplicates& found, const JobOptions& options) {
  const Plan places = input.places();
  const Plan placed = make_join(step::Join::Kind::kInner, found.members, places,
                                {call("=", {found.position, places->columns.front()})});
  const WindowCall number = bind_window_function({"dense_rank"}, {});
  const Plan numbered = make_plan(step::Window{{}, {{found.group}}, {number}}, {placed});
  const Relation table{
      make_plan(step::Sort{ascending({found.group, found.position})}, {numbered}),
      {{"file", places->columns[1]}, {"row", places->columns[2]}, {"cluster", number.result}, {"kept", found.is_kept}},
      TableFormat::kJsonl};
  TableWriteOptions writing = options.write;
  if (!Format::named_by(options.path) && !is_named_for_parquet(options.path)) writing.format = TableFormat::kJsonl;
  options.before_write();
  write_table(input.engine(), table, options.path, writing);
}

}  // namespace

std::string check_dedup_options(const DedupOptions& options) {
  static_cast<void>(MinHash(options.threshold, options.ngram));
  return KeepRule(options.keep).field;
}

std::string describe_chances(const DedupOptions& options) {
  const MinHash minhash(options.threshold, options.ngram);
  std::string text = fmt::format("Signatures have {} minima, and {} bands of {}.\nsimilarity  chance of a link\n",
                                 kMinima, Signature::kBands, minhash.band_size());
  for (int percent = std::min(50, static_cast<int>(options.threshold * 10) * 10 - 20); percent <= 100; percent += 5)
    text += fmt::format("{:10.2f}  {:15.3f}%\n", percent / 100.0, 100 * minhash.chance_of_link(percent / 100.0));
  return text;
}

std::map<std::string, std::vector<std::string>> files_by_extension(const Context& context, const std::string& path) {
  using Groups = std::map<std::string, std::vector<std::string>>;
  Runtime& runtime = TableAccess::engine_of(context)->runtime();
  const auto list = [&] {
    Groups groups;
    for_each_file_at(runtime, path, [&](const std::string& file) {
      groups[extension_of(without_compression_suffix(file))].push_back(file);
    });
    if (groups.empty()) fail(kBadData, "{} has no files", printable(path));
    if (groups.size() == 1) groups.begin()->second = {path};
    return encode(groups);
  };
  Groups groups;
  runtime.run_action(
      "list files", checksum(0, path), [&] { groups = decode<Groups>(runtime.decide("the files", list)); },
      Runtime::Action::kLookup);
  return groups;
}

std::vector<std::string> run_dedup(const CorpusSource& source, const DedupOptions& dedup, const CorpusOutputs& outputs,
                                   const JobOptions& options) {
  const CorpusInput input(source, options, outputs, KeepRule(dedup.keep).field);
  const NearDuplicates found(input.documents(), input.merit(), dedup);
  std::vector<std::string> summary = summarize(input.engine(), found);
  if (outputs.clusters) write_clusters(input, found, *outputs.clusters);
  input.write(found.removed(), found.position, outputs, options);
  return summary;
}

std::vector<std::string> run_decontaminate(const CorpusSource& source, const std::vector<CorpusSource>& references,
                                           int ngram, const CorpusOutputs& outputs, const JobOptions& options) {
  const CorpusInput input(source, options, outputs);
  std::vector<Plan> texts;
  for (const CorpusSource& given : references) {
    const CorpusInput reference(given, {});
    texts.push_back(make_project(reference.documents().plan, {call("hash", {reference.filename()}),
                                                              reference.filename(), reference.documents().text}));
  }
  const Plan all = make_union(std::move(texts), "--against");
  // A name would be repeated with each n-gram, so its hash stands for it.
  const Overlap overlap(input.documents(), {all, all->columns[0], all->columns[2]}, ngram);
  const Plan removed = overlap.removed();
  const Plan files =
      make_stored(make_aggregate(make_plan(step::Reread{}, {all}), {all->columns[0], all->columns[1]}, {}));
  require_usable(input.engine(), overlap, files, ngram);
  std::vector<std::string> summary = summarize(input, overlap, files);
  input.write(removed, removed->columns.front(), outputs, options);
  return summary;
}

}  // namespace faro::detail
