#include "table/actions.hpp"

#include <utf8proc.h>

#include "base/log.hpp"
#include "columns/print_value.hpp"
#include "table/expressions/functions.hpp"
#include "table/operators/row_exchange.hpp"
#include "table/plan/rewrites.hpp"

namespace faro::detail {
namespace {

/// A preview cuts longer values.
constexpr std::int64_t kMostPreviewedCharacters = 120;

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

std::uint64_t count_rows(Engine& engine, const Plan& plan) {
  const OperatorPtr root = make_operator(optimize(make_aggregate(plan, {}, {bind_aggregate({"count"})})));
  const auto read = [&](Task& task, int partition, ByteWriter& out) {
    root->compute(task, partition, [&](const Batch& batch) { out.append_bits(*batch.columns[0].as<std::uint64_t>()); });
  };
  std::uint64_t count = 0;
  gather(engine, *root, "count", read, [&](std::string_view bytes) { count = load<std::uint64_t>(bytes.data()); });
  return count;
}

std::vector<std::string> collect_texts(Engine& engine, const Plan& plan, std::string_view null_text) {
  Exprs texts;
  for (const Expr& column : plan->columns)
    texts.push_back(coalesce({cast(column, kTextType), text_constant(null_text)}));
  const OperatorPtr root = make_operator(optimize(make_project(plan, texts)));
  const auto read = [&](Task& task, int partition, ByteWriter& out) {
    root->compute(task, partition, [&](const Batch& batch) {
      for (std::size_t cell = 0; cell < batch.rows * texts.size(); ++cell)
        write_ended_text(out, batch.columns[cell % texts.size()].as<std::string_view>()[cell / texts.size()]);
    });
  };
  std::vector<std::string> cells;
  gather(engine, *root, "collect", read, [&](std::string_view bytes) {
    for (ByteReader in(bytes); !in.rest().empty();) read_ended_text(in, false, cells.emplace_back());
  });
  return cells;
}

std::string preview_table(Engine& engine, const Relation& table, std::size_t rows) {
  const Relation shown = table.shown();
  if (shown.columns.empty()) return "";
  Exprs texts;
  for (const Expr& column : shown.values()) {
    const Expr text = cast(column, kTextType);
    const Expr most = integer_constant(kMostPreviewedCharacters);
    const Expr start = call("||", {call("left", {text, most}), text_constant("...")});
    texts.push_back(case_of({call(">", {call("length", {text}), most}), start, text}));
  }
  const Plan first = make_plan(step::Limit{std::min<std::uint64_t>(rows, step::Limit::kAll - 1) + 1}, {shown.plan});
  std::vector<std::string> cells = shown.names();
  std::ranges::move(collect_texts(engine, make_project(first, texts), "NULL"), std::back_inserter(cells));
  const bool has_more = cells.size() / texts.size() - 1 > rows;
  if (has_more) cells.resize(cells.size() - texts.size());
  std::ranges::transform(cells, cells.begin(), printable);
  return aligned(cells, shown.values()) +
         (has_more ? fmt::format("(only the first {} are shown)\n", counted(rows, "row")) : "");
}

}  // namespace faro::detail
