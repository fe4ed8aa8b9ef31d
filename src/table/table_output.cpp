// Chooses the format of a table's output, and its printer.
#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "formats/parquet/file_assembler.hpp"
#include "formats/parquet/row_group_writer.hpp"
#include "formats/text/table_printer.hpp"
#include "io/output_names.hpp"
#include "table/actions.hpp"
#include "table/batch_output.hpp"
#include "table/expressions/cast.hpp"

namespace faro::detail {
namespace {

/// A table's columns as the files have them, and a plan that has those and then the names of their directories.
struct LaidOut {
  std::vector<Member> columns;
  Plan plan;

  [[nodiscard]] std::vector<std::string> names() const {
    std::vector<std::string> all;
    std::ranges::transform(columns, std::back_inserter(all), &Member::name);
    return all;
  }
};

/// It gives `partition_by` the table's own spellings.
LaidOut lay_out(const Relation& shown, std::vector<std::string>& partition_by) {
  std::vector<NamedColumn> kept = shown.columns;
  Exprs keys;
  Exprs directories;
  for (std::string& name : partition_by) {
    const auto column = std::ranges::find_if(kept, [&](const auto& own) { return equals_in_any_case(own.name, name); });
    if (column == kept.end())
      fail(kBadUsage, "the result has no column {} to partition by{}", excerpt(name), suggestion(name, shown.names()));
    if (column->column->type.is_nested() || name.empty())
      fail(kBadUsage, "the column {}, of the type {}, cannot name a directory", excerpt(name),
           column->column->type.name());
    name = column->name;
    keys.push_back(column->column);
    directories.push_back(cast(column->column, kTextType));
    kept.erase(column);
  }
  if (!keys.empty() && kept.empty()) fail(kBadUsage, "every column names a directory, so none is left for the files");
  LaidOut result{{}, shown.plan};
  Exprs values;
  for (const NamedColumn& column : kept) {
    result.columns.push_back({column.name, column.column->type});
    values.push_back(column.column);
  }
  if (keys.empty()) return result;
  // A stable sort may divide a value between tasks, which pays only for many rows.
  constexpr double kLeastDividedRows = 4e6;
  const bool keeps_together = shown.plan->is_ordered && shown.plan->rows < kLeastDividedRows;
  const step::Sort sort{ascending(keys), keeps_together ? step::Sort::Ties::kTogether : step::Sort::Ties::kStable};
  result.plan = make_project(make_plan(sort, {shown.plan}), values + directories);
  return result;
}

void require_unique_names(std::vector<std::string> names) {
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
    fail(kBadUsage, "the result has two columns called {}, which this format cannot hold: rename one with AS", *twice);
}

parquet::PageCodec page_codec_for(Compression compression) {
  if (compression == Compression::kNone) return parquet::PageCodec::kNone;
  if (compression == Compression::kSnappy) return parquet::PageCodec::kSnappy;
  return compression == Compression::kGzip ? parquet::PageCodec::kGzip : parquet::PageCodec::kZstd;
}

void write_parquet(Engine& engine, const LaidOut& table, const std::string& path, TableWriteOptions options) {
  require_unique_names(table.names());
  const parquet::FileSchema schema = parquet::FileSchema::of(table.columns);
  const parquet::PageCodec codec = page_codec_for(std::exchange(options.compression, Compression::kNone));
  if (!options.header.empty() || !options.extension.empty() || options.comments_of)
    fail(kBadUsage, "Parquet takes no header, comments or extension");
  if (compression_for_name(path) != Compression::kNone)
    fail(kBadUsage, "{} is named for a compressed file, and Parquet compresses its own pages: use --compress", path);
  options.extension = kParquetExtension;
  const auto print = [&](Task& task, const BatchSource& source, std::string_view, ByteWriter& out) {
    parquet::RowGroupWriter writer(task.context, schema, codec, out);
    std::uint64_t rows = 0;
    const auto write = [&](const Batch& batch) {
      writer.write(batch);
      rows += batch.rows;
    };
    source(write, [&] { writer.flush(); });
    writer.flush();
    return rows;
  };
  const auto assemble = [&](Scratch& scratch, Envelope::Drain drain) {
    return std::make_unique<parquet::FileAssembler>(schema, scratch, std::move(drain));
  };
  write_batches(engine, table.plan, path, options, {.print = print, .make_envelope = assemble});
}

void write_text(Engine& engine, const LaidOut& table, const std::string& path, TableWriteOptions options,
                const Format& format) {
  const std::vector<std::string> names = table.names();
  if (format.kind == Format::Kind::kJsonl) require_unique_names(names);
  options.terminator = format.terminator;
  if (options.header.empty()) options.header = TablePrinter::header(format, names);
  if (options.extension.empty()) options.extension = extension_for(format.kind);
  if (options.extension.empty()) options.extension = ".tsv";
  const auto print = [&](Task& task, const BatchSource& source, std::string_view, ByteWriter& out) {
    TablePrinter printer(task.context.memory, format, names);
    std::uint64_t rows = 0;
    source([&](const Batch& batch) {
      printer.print(batch, out);
      rows += batch.rows;
    });
    return rows;
  };
  write_batches(engine, table.plan, path, options, {print});
}

}  // namespace

TableFormat table_format_of(const std::optional<Format>& named) {
  if (!named) return TableFormat::kAuto;
  if (named->kind == Format::Kind::kJsonl) return TableFormat::kJsonl;
  return named->kind == Format::Kind::kTable && named->separator == '\t' ? TableFormat::kTsv : TableFormat::kCsv;
}

void write_table(Engine& engine, const Relation& table, const std::string& path, const TableWriteOptions& options,
                 const std::optional<Format>& usual) {
  using enum TableFormat;
  TableWriteOptions writing = options;
  // The operators are made for this write alone.
  writing.is_last_use = true;
  const LaidOut laid_out = lay_out(table.shown(), writing.partition_by);
  const std::optional<Format> text = Format::named_by(path.substr(0, path.find_last_not_of('/') + 1));
  const TableFormat named = is_named_for_parquet(path) ? kParquet : table_format_of(text);
  if (named != kAuto && options.format != kAuto && named != options.format)
    fail(kBadUsage, "{} is named for another format than the one that is asked for", path);
  if (usual && options.format == kAuto && (named == kAuto || named == table_format_of(usual)))
    return write_text(engine, laid_out, path, writing, *usual);
  TableFormat chosen = named != kAuto ? named : options.format;
  if (chosen == kAuto) chosen = path.ends_with('/') ? table.format : kCsv;
  if (chosen == kParquet) return write_parquet(engine, laid_out, path, writing);
  Format format = text.value_or(Format::named_by(chosen == kJsonl ? "a.jsonl"
                                                 : chosen == kTsv ? "a.tsv"
                                                                  : "a.csv")
                                    .value());
  format.terminator = options.terminator;
  write_text(engine, laid_out, path, writing, format);
}

}  // namespace faro::detail
