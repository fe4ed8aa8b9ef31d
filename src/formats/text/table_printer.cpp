#include "formats/text/table_printer.hpp"

#include "base/errors.hpp"
#include "base/wording.hpp"
#include "columns/print_value.hpp"
#include "formats/text/plain_fields.hpp"

namespace faro::detail {
namespace {

bool has_special_byte(std::string_view text, char separator, char quote) {
  for (std::size_t at = 0; at < text.size(); at += kMatchedBytes) {
    // The last block is moved back to end with the text.
    const TextBlock block = text.size() < kMatchedBytes
                                ? short_block(text)
                                : load<TextBlock>(&text[std::min(at, text.size() - kMatchedBytes)]);
    if ((match_bytes(block, separator) | match_bytes(block, quote) | match_bytes(block, '\n') |
         match_bytes(block, '\r')) != 0)
      return true;
  }
  return false;
}

void print_field(const Format& format, std::string_view column, std::string_view text, ByteWriter& out) {
  const bool is_csv = format.kind == Format::Kind::kCsv;
  const bool is_blank =
      text.empty() || (text.front() <= ' ' && text.find_first_not_of(" \t") == std::string_view::npos);
  if (!has_special_byte(text, format.separator, is_csv ? '"' : '\n') && !(is_csv && is_blank)) return out.append(text);
  if (!is_csv) {
    fail(kBadData,
         "{} in the column {} has a separator or a line break, which this format cannot hold: write CSV or JSONL",
         excerpt(text), excerpt(column));
  }
  out.append_bits('"');
  for (std::size_t quote = text.find('"'); quote != std::string_view::npos; quote = text.find('"')) {
    out.append(text.substr(0, quote));
    out.append_bits(std::array{format.escape, '"'});
    text.remove_prefix(quote + 1);
  }
  out.append(text);
  out.append_bits('"');
}

}  // namespace

TablePrinter::TablePrinter(TaskMemory& memory, Format format, std::vector<std::string> names)
    : arena_(memory), format_(std::move(format)), names_(std::move(names)) {
  for (const std::string& name : names_) {
    StringWriter lead;
    if (!leads_.empty()) lead.append_bits(',');
    print_json_string(name, lead);
    leads_.push_back(std::string(lead.view()) + ':');
  }
}

std::string TablePrinter::header(const Format& format, const std::vector<std::string>& names) {
  StringWriter line;
  for (const std::string& name : names) {
    if (!format.header) break;
    if (&name != names.data()) line.append_bits(format.separator);
    print_field(format, name, name, line);
  }
  return std::string(line.view());
}

void TablePrinter::print(const Batch& batch, ByteWriter& out) {
  for (std::size_t row = 0; row < batch.rows; ++row) {
    format_.kind == Format::Kind::kJsonl ? print_object(batch, row, out) : print_line(batch, row, out);
    out.append_bits(format_.terminator);
  }
}

void TablePrinter::print_null_row(const Batch& batch, ByteWriter& out) const {
  const bool is_csv = format_.kind == Format::Kind::kCsv;
  auto marked = std::ranges::find_if(batch.columns, [](const Column& column) {
    return column.type->has_fixed_size() && column.type->id != TypeId::kInterval;
  });
  if (marked == batch.columns.end() && is_csv) marked = batch.columns.begin();
  if (marked == batch.columns.end())
    fail(kBadData, "a row of text columns has only nulls, which this format cannot hold: write CSV or JSONL");
  for (auto column = batch.columns.begin(); column != batch.columns.end(); ++column) {
    if (column != batch.columns.begin()) out.append_bits(format_.separator);
    if (column == marked) out.append(is_csv ? R"("")" : "NA");
  }
}

void TablePrinter::print_line(const Batch& batch, std::size_t row, ByteWriter& out) {
  const auto has_value = [row](const Column& column) { return column.is_valid(row); };
  if (format_.header && !batch.columns.empty() && std::ranges::none_of(batch.columns, has_value))
    return print_null_row(batch, out);
  // Values of a fixed size gather here, and go out together.
  std::array<char, 8 * kMostPrintedBytes> line;
  char* end = line.data();
  const auto flush = [&] { out.append({line.data(), std::exchange(end, line.data())}); };
  for (std::size_t index = 0; index < batch.columns.size(); ++index) {
    const Column& column = batch.columns[index];
    if (end + kMostPrintedBytes >= line.end()) flush();
    if (index != 0) *end++ = format_.separator;
    if (!column.is_valid(row)) continue;
    if (column.type->has_fixed_size()) {
      end = print_fixed(end, column, row);
      continue;
    }
    flush();
    if (column.type->id == TypeId::kText) {
      print_field(format_, names_[index], column.as<std::string_view>()[row], out);
    } else {
      arena_.reset();
      const Column text = print_column(take(column, row_range(row, 1, arena_), arena_), arena_);
      print_field(format_, names_[index], *text.as<std::string_view>(), out);
    }
  }
  flush();
}

void TablePrinter::print_object(const Batch& batch, std::size_t row, ByteWriter& out) const {
  out.append_bits('{');
  for (std::size_t index = 0; index < batch.columns.size(); ++index) {
    out.append(leads_[index]);
    print_json(batch.columns[index], row, out);
  }
  out.append_bits('}');
}

}  // namespace faro::detail
