#include "table/actions.hpp"

#include <utf8proc.h>

#include "base/log.hpp"
#include "columns/print_value.hpp"
#include "formats/text/table_printer.hpp"
#include "table/expressions/functions.hpp"
#include "table/operators/row_exchange.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// A preview cuts longer values.
constexpr std::int64_t kMostPreviewedCharacters = 120;

/// An operator's rows in a cache, which any rank can read.
class StoredRows final : public Operator {
 public:
  StoredRows(const OperatorPtr& input, Exprs columns) : Operator({input}, {}), columns_(std::move(columns)) {
    decoder_.emplace(format_.layout, format_.add_columns(columns_));
    cache_ = make_cache(make_feed(input, rows_of(input, columns_, format_)), Unpin::kAlways);
  }

  void compute(Task& task, int partition, const BatchSink& sink) const override {
    DecodingSink rows(task.context.memory, *decoder_, sink);
    copy_records(*cache_->open(task, partition), rows);
  }

  [[nodiscard]] std::string pipeline() const override { return "spool"; }

 private:
  Layout materialize(Engine& engine, int multiple) override { return cache_->prepare(engine, multiple); }

  const Exprs columns_;
  RowFormat format_;
  std::optional<RowDecoder> decoder_;
  ExchangePtr cache_;
};

Format text_format_for(const std::string& path, TableFormat wanted, TableFormat input_format) {
  const std::optional<Format> named = Format::named_by(path.substr(0, path.find_last_not_of('/') + 1));
  if (wanted == TableFormat::kAuto)
    wanted = named ? table_format_of(named) : path.ends_with('/') ? input_format : TableFormat::kCsv;
  if (named && table_format_of(named) != wanted)
    fail(kBadUsage, "{} is named for another format than the one that is asked for", path);
  return named.value_or(Format::named_by(wanted == TableFormat::kJsonl ? "a.jsonl"
                                         : wanted == TableFormat::kTsv ? "a.tsv"
                                                                       : "a.csv")
                            .value());
}

void require_unique_names(std::vector<std::string> names) {
  std::ranges::sort(names);
  if (const auto twice = std::ranges::adjacent_find(names); twice != names.end())
    fail(kBadUsage, "the result has two columns called {}, which this format cannot hold: rename one with AS", *twice);
}

std::size_t display_width(std::string_view text) {
  std::size_t width = 0;
  while (!text.empty()) {
    utf8proc_int32_t code = 0;
    const utf8proc_ssize_t size =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &code);
    width += size > 0 ? static_cast<std::size_t>(utf8proc_charwidth(code)) : 1;
    text.remove_prefix(size > 0 ? static_cast<std::size_t>(size) : 1);
  }
  return width;
}

/// `cells` has the names, and then each row. Numbers are aligned on the right.
std::string aligned(const std::vector<std::string>& cells, const Exprs& columns) {
  std::vector<std::size_t> widths(columns.size());
  for (std::size_t cell = 0; cell < cells.size(); ++cell)
    widths[cell % columns.size()] = std::max(widths[cell % columns.size()], display_width(cells[cell]));
  std::string text;
  for (std::size_t cell = 0; cell < cells.size(); ++cell) {
    const std::size_t column = cell % columns.size();
    const bool is_last = column + 1 == columns.size();
    const std::string padding(widths[column] - display_width(cells[cell]), ' ');
    text += columns[column]->type.is_number() ? padding + cells[cell] : cells[cell] + (is_last ? "" : padding);
    text += is_last ? "\n" : "  ";
    for (std::size_t ruled = 0; cell + 1 == columns.size() && ruled < columns.size(); ++ruled)
      text += std::string(widths[ruled], '-') + (ruled + 1 == columns.size() ? "\n" : "  ");
  }
  return text;
}

}  // namespace

TableFormat table_format_of(const std::optional<Format>& named) {
  if (!named) return TableFormat::kAuto;
  if (named->kind == Format::Kind::kJsonl) return TableFormat::kJsonl;
  return named->kind == Format::Kind::kTable && named->separator == '\t' ? TableFormat::kTsv : TableFormat::kCsv;
}

std::uint64_t count_rows(Engine& engine, const Plan& plan) {
  const OperatorPtr root = make_operator(optimize(make_aggregate(plan, {}, {bind_aggregate({"count"})})));
  const auto read = [&](Task& task, int partition, ByteWriter& out) {
    root->compute(task, partition, [&](const Batch& batch) { out.append_bits(*batch.columns[0].as<std::uint64_t>()); });
  };
  std::uint64_t count = 0;
  gather(engine, *root, "count", read, [&](std::string_view bytes) { count = load<std::uint64_t>(bytes.data()); });
  return count;
}

void write_batches(Engine& engine, const Plan& plan, const std::string& path, const WriteOptions& options,
                   bool like_source, const PrintPartition& print) {
  const Plan optimized = optimize(plan);
  OperatorPtr root = make_operator(optimized);
  const auto unpin = [&]() -> NodePtr { return root = std::make_shared<StoredRows>(root, optimized->columns); };
  write(engine, {root, unpin}, path, options, like_source,
        [&](Task& task, int partition, std::string_view terminator, ByteWriter& out) {
          return print(
              task, [&](const BatchSink& sink) { root->compute(task, partition, sink); }, terminator, out);
        });
}

void write_table(Engine& engine, const Relation& table, const std::string& path, const TableWriteOptions& options,
                 const std::optional<Format>& usual) {
  const Relation shown = table.shown();
  const std::vector<std::string> names = shown.names();
  const bool is_usual = usual && options.format == TableFormat::kAuto &&
                        table_format_of(usual) == table_format_of(Format::named_by(path).value_or(*usual));
  Format format = is_usual ? *usual : text_format_for(path, options.format, table.format);
  if (!is_usual) format.terminator = options.terminator;
  if (format.kind == Format::Kind::kJsonl) require_unique_names(names);
  WriteOptions text = static_cast<const WriteOptions&>(options);
  text.terminator = format.terminator;
  if (text.header.empty()) text.header = TablePrinter::header(format, names);
  if (text.extension.empty())
    text.extension = format.kind == Format::Kind::kJsonl ? ".jsonl"
                     : format.kind == Format::Kind::kCsv ? ".csv"
                                                         : ".tsv";
  // The operators are made for this write alone.
  text.is_last_use = true;
  write_batches(engine, shown.plan, path, text, false,
                [&](Task& task, const BatchSource& source, std::string_view, ByteWriter& out) {
                  TablePrinter printer(task.context.memory, format, names);
                  std::uint64_t rows = 0;
                  source([&](const Batch& batch) {
                    printer.print(batch, out);
                    rows += batch.rows;
                  });
                  return rows;
                });
}

std::string preview_table(Engine& engine, const Relation& table, std::size_t rows) {
  const Relation shown = table.shown();
  if (shown.columns.empty()) return "";
  Exprs texts;
  for (const Expr& column : shown.values()) {
    const Expr text = cast(column, kTextType);
    const Expr most = integer_constant(kMostPreviewedCharacters);
    const Expr start = call("||", {call("left", {text, most}), text_constant("...")});
    texts.push_back(
        coalesce({case_of({call(">", {call("length", {text}), most}), start, text}), text_constant("NULL")}));
  }
  const Plan first = make_plan(step::Limit{std::min<std::uint64_t>(rows, step::Limit::kAll - 1) + 1}, {shown.plan});
  const OperatorPtr root = make_operator(optimize(make_project(first, texts)));
  const auto read = [&](Task& task, int partition, ByteWriter& out) {
    root->compute(task, partition, [&](const Batch& batch) {
      for (std::size_t cell = 0; cell < batch.rows * texts.size(); ++cell)
        write_ended_text(out, batch.columns[cell % texts.size()].as<std::string_view>()[cell / texts.size()]);
    });
  };
  std::vector<std::string> cells = shown.names();
  gather(engine, *root, "preview", read, [&](std::string_view bytes) {
    for (ByteReader in(bytes); !in.rest().empty();) read_ended_text(in, false, cells.emplace_back());
  });
  const bool has_more = cells.size() / texts.size() - 1 > rows;
  if (has_more) cells.resize(cells.size() - texts.size());
  std::ranges::transform(cells, cells.begin(), printable);
  return aligned(cells, shown.values()) +
         (has_more ? fmt::format("(only the first {} are shown)\n", counted(rows, "row")) : "");
}

}  // namespace faro::detail
