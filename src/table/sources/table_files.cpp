#include "table/sources/table_files.hpp"

#include <boost/serialization/string.hpp>
#include <boost/serialization/vector.hpp>

#include "base/ascii.hpp"
#include "base/checksum.hpp"
#include "faro/detail/sources.hpp"
#include "formats/text/text_rules.hpp"
#include "io/globs.hpp"
#include "net/message.hpp"
#include "table/actions.hpp"
#include "table/sources/directory_columns.hpp"
#include "table/sources/parquet_files.hpp"

namespace faro::detail {
namespace {

InputPaths without_globs(Engine& engine, InputPaths paths) {
  Runtime& runtime = engine.runtime();
  const auto expand = [&] {
    paths.paths = decode<std::vector<std::string>>(
        runtime.decide("the files", [&] { return encode(expand_globs(runtime.files(), paths.paths)); }));
  };
  runtime.run_action("list files", checksum(0, encode(paths.paths)), expand, Runtime::Action::kLookup);
  return paths;
}

Format format_for(const std::optional<Format>& named, const ReadOptions& options) {
  const bool is_table = options.separator || options.splits_at_blanks;
  const Format::Kind kind =
      named ? named->kind : options.kind.value_or(is_table ? Format::Kind::kTable : Format::Kind::kCsv);
  if (kind == Format::Kind::kFixed) fail(kBadUsage, "records of a fixed size have no columns");
  Format format = kind == Format::Kind::kJsonl ? Format::jsonl()
                  : kind == Format::Kind::kCsv ? Format::csv(named ? std::nullopt : options.separator)
                  : options.splits_at_blanks && !named
                      ? Format::words()
                      : Format::table(named ? named->separator : options.separator.value_or('\t'));
  if (named && kind == Format::Kind::kCsv) format.separator = options.separator.value_or(named->separator);
  if (kind == Format::Kind::kCsv) format.escape = options.escape.value_or(format.escape);
  format.header = kind != Format::Kind::kJsonl && options.header.value_or(true);
  format.other_comments = options.comments;
  format.skip_lines = options.skip_lines;
  format.terminator = options.terminator;
  return format;
}

}  // namespace

TableFiles::TableFiles(Engine& engine, const InputPaths& paths, const ReadOptions& options, FixedTypes types)
    : engine_(engine), types_(std::move(types)) {
  InputPaths files = without_globs(engine, paths);
  if (starts_with_parquet(engine, files)) {
    const auto parquet = std::make_shared<const ParquetFiles>(engine, files, paths.name(), types_);
    directory_columns_ = find_directory_columns(parquet->files(), paths, types_);
    source_ = parquet;
    has_all_columns_ = true;
    return;
  }
  const std::optional<Format> named = format_named_by(engine, files);
  const Format format = format_for(named, options);
  const ValueRules rules{options.has_decimal_comma && format.kind != Format::Kind::kJsonl, options.nulls};
  text_ = std::make_shared<const TextFiles>(engine, read_records_of_any_columns(std::move(files), format), paths.name(),
                                            rules, BadRecords{options.skips_bad_records});
  directory_columns_ = find_directory_columns(text_->plan().input().files(), paths, types_);
  const std::optional<std::string>& header = text_->plan().heads().head.header;
  if (!named && !options.kind && header && header->starts_with("{\""))
    fail(kBadUsage, "{} starts with {}, and its name does not say its format: give --jsonl, or else --csv", text_->name,
         excerpt(*header));
}

Relation TableFiles::whole_relation(const UsedNames& used) {
  if (!source_ || (used.are_all && !has_all_columns_)) {
    source_ = std::make_shared<const TextSource>(engine_, text_, used, types_);
    has_all_columns_ = used.are_all;
  }
  const Relation own = Relation::of(source_, text_ ? table_format_of(text_->format()) : TableFormat::kParquet);
  const std::vector<SourceColumn>& columns = source_->columns();
  const auto first_hidden =
      static_cast<std::size_t>(std::ranges::find(columns, true, &SourceColumn::is_hidden) - columns.begin());
  return with_directory_columns(own, own.plan->columns[first_hidden], directory_columns_);
}

Relation TableFiles::relation(const UsedNames& used) {
  Relation relation = whole_relation(used);
  std::erase_if(relation.columns, [](const NamedColumn& column) {
    return column.visibility == NamedColumn::Visibility::kHidden && column.name != "filename";
  });
  return relation;
}

}  // namespace faro::detail
