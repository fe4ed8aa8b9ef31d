#include "table/expressions/evaluator.hpp"

#include <numeric>

namespace faro::detail {
namespace {

/// What a slice's calls may make between them, beyond the batch itself.
constexpr std::size_t kSliceBytes = 2 * kBatchBytes;

/// The calls that make values of no fixed size, and the constants that they are given.
struct TextMakers {
  ColumnSet columns;
  std::size_t constant_bytes = 0;

  void add(const Expr& node, bool is_argument) {
    if (is_argument && node->is_column()) columns.add(node);
    if (is_argument && node->is_constant()) constant_bytes += node->detail.size();
    const bool makes_text = node->kind == Expression::Kind::kCall && !node->type.has_fixed_size();
    for (const Expr& argument : node->arguments) add(argument, is_argument || makes_text);
  }
};

}  // namespace

Evaluator::Evaluator(TaskMemory& memory, const Exprs& input, Exprs expressions)
    : arena_(memory), input_(input), expressions_(std::move(expressions)) {
  std::size_t nodes = 1;
  TextMakers makers;
  for (const Expr& value : expressions_) {
    nodes += value->is_column() ? 0 : value->nodes;
    makers.add(value, false);
  }
  slice_rows_ = std::clamp<std::size_t>(kSliceBytes / sizeof(std::int64_t) / nodes, 1, kBatchRows);
  constant_bytes_ = makers.constant_bytes;
  for (const Expr& column : makers.columns.list()) {
    if (!column->type.has_fixed_size()) measured_columns_.push_back(input_.index_of(*column));
  }
}

void Evaluator::project(const Batch& batch, const BatchSink& sink) {
  for_each_slice(batch, [&](Selection rows) {
    auto* const columns = arena_.allocate<Column>(expressions_.size());
    std::ranges::transform(expressions_, columns, [&](const Expr& value) { return evaluate(*value, rows); });
    sink({{columns, expressions_.size()}, rows.size});
  });
}

Rows Evaluator::select(const Batch& batch) {
  selected_.resize(batch.rows);
  std::size_t count = 0;
  for_each_slice(batch, [&](Selection rows) {
    std::uint32_t* const kept = selected_.data() + count;
    for (const Expr& condition : expressions_) {
      if (rows.size == 0) break;
      // A null's slot is false.
      const std::uint8_t* const holds = evaluate(*condition, rows).as<std::uint8_t>();
      std::size_t size = 0;
      for (std::size_t index = 0; index < rows.size; ++index) {
        kept[size] = rows.at(index);
        size += holds[index];
      }
      if (size != rows.size) rows = {kept, size};
    }
    for (std::size_t index = 0; rows.rows != kept && index < rows.size; ++index) kept[index] = rows.at(index);
    count += rows.size;
  });
  return {selected_.data(), count};
}

Expr Evaluator::fold(const Expr& value) {
  Evaluator evaluator;
  return constant_at(evaluator.evaluate(*value, {nullptr, 1}), 0);
}

void Evaluator::for_each_slice(const Batch& batch, const std::function<void(Selection)>& visit) {
  batch_ = &batch;
  const bool is_measured = !measured_columns_.empty() || constant_bytes_ != 0;
  if (is_measured) sizes_.assign(batch.rows, constant_bytes_);
  for (const std::size_t column : measured_columns_) add_cell_sizes(batch.columns[column], 0, kPackedCell, sizes_);
  for (std::size_t first = 0, end = 0; first < batch.rows; first = end) {
    const std::size_t most = std::min(batch.rows, first + slice_rows_);
    end = is_measured ? first : most;
    for (std::size_t bytes = 0; end < most && (end == first || bytes + sizes_[end] <= kBatchBytes);)
      bytes += sizes_[end++];
    arena_.reset();
    visit({end - first == batch.rows ? nullptr : row_range(first, end - first, arena_).data(), end - first});
  }
}

Column Evaluator::evaluate(const Expression& node, Selection rows) {
  using enum Expression::Kind;
  switch (node.kind) {
    case kColumn: {
      const Column& column = batch_->columns[input_.index_of(node)];
      return rows.rows == nullptr ? column : take(column, {rows.rows, rows.size}, arena_);
    }
    case kConstant:
      return evaluate_constant(node, rows.size);
    case kCall: {
      auto* const arguments = arena_.allocate<Column>(node.arguments.size());
      std::ranges::transform(node.arguments, arguments, [&](const Expr& value) { return evaluate(*value, rows); });
      return node.kernel({{arguments, node.arguments.size()}, node.type, rows.size, arena_});
    }
    case kAnd:
    case kOr:
      return evaluate_logic(node, rows);
    default:
      return evaluate_choice(node, rows);
  }
}

Column Evaluator::evaluate_constant(const Expression& node, std::size_t rows) {
  if (node.is_null()) return Column::nulls(node.type, rows, arena_);
  const Column one = column_of(node, arena_);
  if (node.type.is_nested()) return take(one, {arena_.allocate_zeros<std::uint32_t>(rows), rows}, arena_);
  const Column all = Column::make(node.type, rows, arena_);
  visit_slots(node.type.physical(), [&]<class Slot>(Slot) { std::fill_n(all.as<Slot>(), rows, *one.as<Slot>()); });
  return all;
}

Evaluator::Selection Evaluator::narrow(Selection rows, Rows places) {
  if (places.size() == rows.size) return rows;
  auto* const chosen = arena_.allocate<std::uint32_t>(places.size());
  std::ranges::transform(places, chosen, [&](std::uint32_t place) { return rows.at(place); });
  return {chosen, places.size()};
}

/// An argument that is false decides an AND, and one that is true an OR. Failing that, a null makes the result null.
Column Evaluator::evaluate_logic(const Expression& node, Selection rows) {
  const std::uint8_t deciding = node.kind == Expression::Kind::kOr ? 1 : 0;
  Column result = Column::make(node.type, rows.size, arena_);
  std::fill_n(result.as<std::uint8_t>(), rows.size, deciding);
  auto* const has_null = arena_.allocate_zeros<bool>(rows.size);
  std::span open(arena_.allocate<std::uint32_t>(rows.size), rows.size);
  std::iota(open.begin(), open.end(), 0);
  for (const Expr& argument : node.arguments) {
    if (open.empty()) break;
    const Column values = evaluate(*argument, narrow(rows, open));
    std::size_t size = 0;
    for (std::size_t index = 0; index < open.size(); ++index) {
      const bool is_null = !values.is_valid(index);
      has_null[open[index]] |= is_null;
      open[size] = open[index];
      size += static_cast<std::size_t>(is_null || values.as<std::uint8_t>()[index] != deciding);
    }
    open = open.first(size);
  }
  for (const std::uint32_t place : open) {
    result.as<std::uint8_t>()[place] = has_null[place] ? 0 : 1 - deciding;
    if (has_null[place]) result.set_null(place, arena_);
  }
  return result;
}

/// CASE and COALESCE. Each value is computed for some of the rows, and the pieces are then put in order.
Column Evaluator::evaluate_choice(const Expression& node, Selection rows) {
  const bool is_case = node.kind == Expression::Kind::kCase;
  auto* const pieces = arena_.allocate<Column>(node.arguments.size());
  std::size_t piece_count = 0;
  // For each row, where its value is among all the pieces.
  auto* const sources = arena_.allocate<std::uint32_t>(rows.size);
  std::uint32_t values = 0;
  auto* const chosen = arena_.allocate<std::uint32_t>(rows.size);
  std::span open(arena_.allocate<std::uint32_t>(rows.size), rows.size);
  std::iota(open.begin(), open.end(), 0);

  for (auto next = node.arguments.begin(); !open.empty(); ++next) {
    const bool is_last = next + 1 == node.arguments.end();
    const bool is_condition = is_case && !is_last;
    const Column column = evaluate(**next, narrow(rows, open));
    std::uint32_t taken = 0;
    std::size_t left = 0;
    for (std::uint32_t index = 0; index < open.size(); ++index) {
      const std::uint32_t place = open[index];
      const bool is_taken = is_condition ? column.as<std::uint8_t>()[index] != 0 : is_last || column.is_valid(index);
      sources[place] = values + (is_condition ? taken : index);
      chosen[taken] = open[left] = place;
      taken += static_cast<std::uint32_t>(is_taken);
      left += static_cast<std::size_t>(!is_taken);
    }
    open = open.first(left);
    if (is_condition) ++next;
    if (taken == 0) continue;
    pieces[piece_count] = is_condition ? evaluate(**next, narrow(rows, {chosen, taken})) : column;
    values += static_cast<std::uint32_t>(pieces[piece_count++].size);
  }
  if (piece_count == 1 && values == rows.size) return pieces[0];
  return take(concatenate({pieces, piece_count}, arena_), {sources, rows.size}, arena_);
}

}  // namespace faro::detail
