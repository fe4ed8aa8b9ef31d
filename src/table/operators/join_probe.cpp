#include "table/operators/join_probe.hpp"

#include "table/expressions/functions.hpp"

namespace faro::detail {
namespace {

using Kept = JoinFormat::Kept;

bool is_kept(Kept kept, bool is_matched) {
  return kept == Kept::kMarked || kept == (is_matched ? Kept::kMatched : Kept::kUnmatched);
}

Exprs joined_columns(const JoinFormat& format) {
  return format.sides[0].columns + format.sides[1].columns + (format.join.mark ? Exprs{format.join.mark} : Exprs{});
}

}  // namespace

JoinFormat::JoinFormat(const PlanNode& node) : plan(node), join(*node.as<step::Join>()), keys(node) {
  // In the order of step::Join::Kind.
  constexpr std::array kLeftKept = {Kept::kNone,    Kept::kUnmatched, Kept::kUnmatched,
                                    Kept::kMatched, Kept::kUnmatched, Kept::kMarked};
  sides[0].kept = kLeftKept.at(static_cast<std::size_t>(join.kind));
  sides[1].kept = join.kind == step::Join::Kind::kFull ? Kept::kUnmatched : Kept::kNone;
  const ColumnSet used(node.columns + keys.residual);
  for (std::size_t index = 0; index < sides.size(); ++index) {
    Side& side = sides.at(index);
    for (const Expr& key : keys.sides.at(index)) {
      const std::size_t field = side.format.add(key, kKeyCell);
      const bool is_raw =
          field + 1 == keys.matches_nulls.size() && keys.sides[0][field]->is_raw && keys.sides[1][field]->is_raw;
      side.format.layout.fields.back().is_raw = is_raw;
      if (!is_raw && !keys.matches_nulls[field] && !is_kept(side.kept, false)) side.needs.push_back(is_not_null(key));
    }
    side.format.end_hashed();
    side.format.end_key();
    side.keys = side.format;
    side.columns = used.among(node.inputs[index]->columns);
    side.decoder.emplace(side.format.layout, side.format.add_columns(side.columns));
  }
}

bool JoinFormat::can_match(const RecordView& record) const {
  const char* at = record.data;
  for (std::size_t key = 0; key < keys.matches_nulls.size() && !sides[0].format.layout.fields[key].is_raw; ++key) {
    if (key != 0) at = sides[0].format.layout.skip(key - 1, key, at);
    if (is_null_cell(at) && !keys.matches_nulls[key]) return false;
  }
  return true;
}

JoinProbe::JoinProbe(const TaskContext& task, const JoinFormat& format, std::size_t table_side, const BatchSink& sink)
    : task_(task),
      format_(format),
      table_side_(table_side),
      sink_(sink),
      arena_(task.memory),
      picker_(joined_columns(format), format.plan.columns),
      residual_(task.memory, joined_columns(format), format.keys.residual),
      most_rows_(batch_rows_for(joined_columns(format).size())) {}

void JoinProbe::probe(const JoinTable& table, std::span<const RecordView> records, const Batch& batch,
                      std::size_t first, bool* matched) {
  std::array<Entry*, kBatchRecords> found;
  table.find(records, found.data());
  const bool needs_pairs = format_.join.makes_pairs() || !format_.keys.residual.empty();
  std::array<std::uint32_t, kBatchRecords> hits;
  std::size_t count = 0;
  for (std::uint32_t index = 0; index < records.size(); ++index) {
    hits[count] = index;
    count += found[index] != nullptr ? 1U : 0U;
  }
  for (const std::uint32_t index : std::span(hits).first(count)) {
    const auto row = static_cast<std::uint32_t>(first + index);
    Entry* entry = found[index];
    if (needs_pairs) {
      add_pairs(batch, row, entry, matched);
      continue;
    }
    matched[row] = true;
    for (; entry != nullptr && !entry->is_matched; entry = entry->next) entry->is_matched = true;
  }
  flush_pairs(batch, matched);
}

void JoinProbe::add_pairs(const Batch& batch, std::uint32_t row, Entry* entry, bool* matched) {
  for (; entry != nullptr; entry = entry->next) {
    // Without pairs in the result, a left row needs no second match.
    if (!format_.join.makes_pairs() && table_side_ == 1 && matched[row]) return;
    if (!format_.join.makes_pairs() && table_side_ == 0 && entry->is_matched) continue;
    rows_.push_back(row);
    if (gather(*entry)) flush_pairs(batch, matched);
  }
}

bool JoinProbe::gather(Entry& entry) {
  entries_.push_back(&entry);
  entry_bytes_ += entry.size;
  return entries_.size() == most_rows_ || entry_bytes_ >= kBatchBytes;
}

Batch JoinProbe::gathered_rows() {
  task_.throw_if_cancelled();
  arena_.reset();
  const std::span records(arena_.allocate<RecordView>(entries_.size()), entries_.size());
  std::ranges::transform(entries_, records.begin(), &Entry::record);
  return format_.sides.at(table_side_).decoder->decode(records, arena_);
}

void JoinProbe::flush_pairs(const Batch& batch, bool* matched) {
  if (entries_.empty()) return;
  const Batch held = gathered_rows();
  const Batch given = take(batch, rows_, arena_);
  const Batch pairs = table_side_ == 0 ? side_by_side(held, given, arena_) : side_by_side(given, held, arena_);
  const Rows kept = format_.keys.residual.empty() ? row_range(0, pairs.rows, arena_) : residual_.select(pairs);
  for (const std::uint32_t pair : kept) matched[rows_[pair]] = true;
  for (std::size_t index = 0; index < kept.size() && format_.sides.at(table_side_).kept != Kept::kNone; ++index)
    entries_[kept[index]]->is_matched = true;
  entries_.clear();
  rows_.clear();
  entry_bytes_ = 0;
  if (kept.empty() || !format_.join.makes_pairs()) return;
  sink_(kept.size() == pairs.rows ? picker_.pick(pairs) : take(picker_.pick(pairs), kept, arena_));
}

void JoinProbe::finish_rows(const Batch& batch, const bool* matched) {
  const Kept kept = format_.sides.at(1 - table_side_).kept;
  if (kept == Kept::kNone) return;
  arena_.reset();
  auto* const rows = arena_.allocate<std::uint32_t>(batch.rows);
  std::size_t count = 0;
  for (std::uint32_t row = 0; row < batch.rows; ++row) {
    rows[count] = row;
    count += is_kept(kept, matched[row]) ? 1U : 0U;
  }
  if (count != 0)
    emit_alone(1 - table_side_, take(batch, {rows, count}, arena_), reinterpret_cast<const std::uint8_t*>(matched));
}

void JoinProbe::finish_table(const JoinTable& table) {
  const Kept kept = format_.sides.at(table_side_).kept;
  if (kept == Kept::kNone) return;
  const auto emit = [&] {
    const Batch rows = gathered_rows();
    auto* const marks = arena_.allocate<std::uint8_t>(rows.rows);
    std::ranges::transform(entries_, marks, [](const Entry* entry) { return entry->is_matched; });
    entries_.clear();
    entry_bytes_ = 0;
    emit_alone(table_side_, rows, marks);
  };
  table.for_each([&](Entry& entry) {
    if (is_kept(kept, entry.is_matched) && gather(entry)) emit();
  });
  if (!entries_.empty()) emit();
}

void JoinProbe::emit_alone(std::size_t side, const Batch& rows, const std::uint8_t* marks) {
  const Exprs& missing = format_.sides.at(1 - side).columns;
  const std::span others(arena_.allocate<Column>(missing.size() + 1), missing.size() + (format_.join.mark ? 1 : 0));
  std::ranges::transform(missing, others.begin(),
                         [&](const Expr& column) { return Column::nulls(column->type, rows.rows, arena_); });
  if (format_.join.mark) {
    others.back() = Column::make(kBooleanType, rows.rows, arena_);
    std::copy_n(marks, rows.rows, others.back().as<std::uint8_t>());
  }
  const Batch other{others, rows.rows};
  sink_(picker_.pick(side == 0 ? side_by_side(rows, other, arena_) : side_by_side(other, rows, arena_)));
}

}  // namespace faro::detail
