#include "jobs/job_input.hpp"

#include "base/paths.hpp"
#include "formats/text/field_name.hpp"
#include "formats/text/text_rules.hpp"
#include "io/directory_target.hpp"
#include "io/output_names.hpp"
#include "sql/session.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"
#include "table/sources/directory_columns.hpp"

namespace faro::detail {
namespace {

/// A text record does not have the values in the names of its directories, so a result loses them.
void mind_directory_columns(Runtime& runtime, const FileList& files, const JobOptions& options) {
  files.for_each([&](std::size_t, const InputFile& file) {
    if (!options.write.overwrite || file.path.find('=') == std::string::npos) return;
    const std::filesystem::path target = real_path(options.path);
    const std::filesystem::path place = real_path(file.path);
    if (place.parent_path() != target && DirectoryTarget::is_part_in(target, place)) {
      fail(kBadUsage, "the output would replace {}, and lose the value in the name of its directory: use faro sql",
           file.path);
    }
  });
  const std::vector<Member> columns = find_directory_columns(files, {}, {});
  if (columns.empty() || !runtime.is_driver()) return;
  runtime.log().write(LogLevel::kWarning,
                      "{} is only in the names of directories, which faro sql reads and this does not",
                      columns.front().name);
}

}  // namespace

JobInput::JobInput(const JobSource& source, const JobOptions& options)
    : TableInput(DatasetAccess::parts_of(source.records).first), source_(source), columns_(source.records.columns()) {
  const auto files = std::make_shared<const TextFiles>(engine(), DatasetAccess::parts_of(source.records).second,
                                                       source.name, source.rules, source.bad_records);
  mind_directory_columns(engine().runtime(), files->plan().input().files(), options);
  const std::optional<UsedNames> used = names_used_by(options);
  const auto text = used ? std::make_shared<const TextSource>(engine(), files, *used, FixedTypes())
                         : std::make_shared<const TextSource>(files);
  const Relation whole = Relation::of(text, table_format_of(format()));
  record_ = whole.plan->columns[text->index_of(TextSource::Extra::kRecord)];
  Format usual = format();
  if (usual.kind == Format::Kind::kLines) usual.kind = Format::Kind::kTable;
  scan(whole, usual);
}

JobInput JobInput::filtered(const JobSource& source, const JobOptions& options) {
  JobInput input(source, options);
  filter({&input}, options);
  return input;
}

Expr JobInput::value_of(const Field& field) const {
  const auto count = static_cast<std::size_t>(
      std::ranges::count(table().columns, NamedColumn::Visibility::kShown, &NamedColumn::visibility));
  // An empty input has no columns, and no rows to lack them.
  if (count == 0 && !columns_.header() && columns_.first_lines().empty()) return null_constant();
  if (format().kind != Format::Kind::kJsonl && field.index().value_or(count) < count)
    return table().columns[*field.index()].column;
  if (format().kind != Format::Kind::kJsonl || field.index() || FieldAccess::name(field).path().empty())
    fail(kBadUsage, "{} is no column of {}", field.label(), source_.name);
  Expr value;
  for (const PathStep& step : FieldAccess::name(field).path()) {
    if (!value)
      value = Scope(table().columns, nullptr).resolve({&step.member, 1});
    else
      value =
          step.index ? call("element_at", {value, integer_constant(*step.index + 1)}) : member_of(value, step.member);
    if (!value) fail(kBadUsage, "{} is no column of {}", field.label(), source_.name);
  }
  return value;
}

NamedColumn JobInput::column_of(const Field& field) const {
  const Expr value = value_of(field);
  return {value->is_column() ? value->name : name_of(field), value};
}

std::string JobInput::name_of(const Field& field) const {
  const std::vector<std::string>& names = columns_.names();
  if (names.empty()) {
    const std::string label = field.label();
    return label.starts_with('.') && label != "." ? label.substr(1) : label;
  }
  if (field.index().value() >= names.size()) {
    const bool is_name = std::ranges::find(names, field.label()) != names.end();
    fail(kBadUsage, "there is no field {}: the header has only {}{}", field.label(), names.size(),
         is_name ? fmt::format("; for the column of that name, write ' {}'", field.label()) : "");
  }
  return names[field.index().value()];
}

Plan JobInput::read(const Plan& rows, Exprs columns, Read read) const {
  return make_plan(step::ReadRecords{record_, std::move(columns), std::move(read), source_.bad_records}, {rows});
}

Plan JobInput::well_formed() const {
  if (format().kind != Format::Kind::kCsv && format().kind != Format::Kind::kJsonl) return plan();
  return read(plan(), {}, [](const Record& record, DerivedRow&) { static_cast<void>(record.field_count()); });
}

Plan JobInput::with_key(const Plan& rows, const RecordKey& key) const {
  return read(rows, {new_raw_column("key")}, [key](const Record& record, DerivedRow& row) { key.add_to(row, record); });
}

Plan JobInput::sorted_by(const Plan& rows, const RecordKey& key) const {
  if (key.is_text()) return make_plan(step::Sort{.keys = {{record_}}, .ignores_last_cr = drops_cr(format())}, {rows});
  const Plan keyed = with_key(rows, key);
  return make_plan(step::Sort{{{order_of(key, keyed->columns.back())}}}, {keyed});
}

void JobInput::write_records(const Plan& rows, const JobOptions& options) const {
  if (options.writes_columns()) return write_columns(table().on(rows), options);
  const auto print = [](Task&, const BatchSource& source, std::string_view terminator, ByteWriter& out) {
    std::uint64_t records = 0;
    source([&](const Batch& batch) {
      for (const std::string_view record : std::span(batch.columns[0].as<std::string_view>(), batch.rows)) {
        out.append(record);
        for (const char byte : terminator) out.append_bits(byte);
      }
      records += batch.rows;
    });
    return records;
  };
  options.before_write();
  write_batches(engine(), make_project(limited(rows, options), {record_}), options.path, options.write, {print, true});
}

void JobInput::write_lines(const Plan& rows, const LineStyle& style, std::string header, const JobOptions& options,
                           const PrintLines& print) const {
  TableWriteOptions writing = options.write;
  writing.terminator = style.format.terminator;
  writing.header = std::move(header);
  writing.extension = extension_for(style.format.kind);
  options.before_write();
  write_batches(engine(), rows, options.path, writing,
                {[&](Task& task, const BatchSource& source, std::string_view, ByteWriter& out) {
                  LineWriter lines(style, out);
                  print(task, source, lines);
                  return lines.count();
                }});
}

Expr new_raw_column(std::string name) {
  return std::make_shared<const Expression>(Expression{.type = kBytesType, .name = std::move(name), .is_raw = true});
}

Expr order_of(const RecordKey& key, const Expr& bytes) {
  if (key.is_own_order()) return bytes;
  return Invocation{"json_order", {bytes}}.finish(kBytesType, [key](const Call& rows) {
    const Column orders = Column::make(rows.type, rows.rows, rows.arena);
    ArenaWriter out(rows.arena);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      key.write_order(rows.arguments[0].as<std::string_view>()[row], out);
      orders.as<std::string_view>()[row] = out.take();
    }
    return orders;
  });
}

}  // namespace faro::detail
