#include "table/sources/text_files.hpp"

#include <unordered_set>

#include "faro/detail/actions.hpp"
#include "formats/text/text_rules.hpp"

namespace faro::detail {
namespace {

/// A column without a name is called after its place, and a name's later uses get a number.
std::vector<std::string> unique_names(std::vector<std::string> names) {
  std::unordered_set<std::string> taken(names.begin(), names.end());
  std::unordered_map<std::string, std::size_t> uses;
  for (std::size_t index = 0; index < names.size(); ++index) {
    std::string& name = names[index];
    if (!name.empty() && ++uses[name] == 1) continue;
    const std::string base = name.empty() ? fmt::format("column{}", index + 1) : name;
    for (name = base; !taken.insert(name).second;)
      name = fmt::format("{}_{}", base, std::max<std::size_t>(uses[base]++, 2));
  }
  return names;
}

}  // namespace

TextFiles::TextFiles(Engine& engine, NodePtr source, std::string name, ValueRules rules, BadRecords bad_records)
    : node(std::move(source)), name(std::move(name)), rules(std::move(rules)), bad_records(bad_records) {
  static_cast<void>(detail::columns(engine, *node));
}

const TextFiles::ColumnList& TextFiles::columns() const {
  if (columns_) return *columns_;
  if (!is_tabular(format()) || is_json()) return columns_.emplace();
  const FileHeads& heads = plan().heads();
  if (heads.head.columns > kMostColumns)
    fail(kBadData, "{} has {} columns, and a table may have {}", name, heads.head.columns, kMostColumns);
  ColumnList list;
  std::unordered_map<std::string, std::size_t> indices;
  const auto add_header = [&](const std::vector<std::string>& names) {
    std::vector<std::size_t>& placed = list.of_headers.emplace_back();
    for (const std::string& column : unique_names(names)) {
      placed.push_back(indices.try_emplace(column, indices.size()).first->second);
      if (placed.back() == list.names.size()) list.names.push_back(column);
    }
  };
  // A file that has an order has had its fields moved to that of the first.
  for (const FileHeader& header : heads.headers)
    add_header(Schema(format(), {header.order.empty() ? header.text : heads.headers.front().text}).names());
  if (heads.headers.empty()) add_header(std::vector<std::string>(heads.head.columns));
  return columns_.emplace(std::move(list));
}

void TextFiles::reject(const Task& task, const RecordScanner& scanner, std::string_view record,
                       const BadRecord& error) const {
  Record bad;
  RecordAccess::set_schema(bad, task.schemas, node->layout().schema);
  RecordAccess::set_origin(bad, &scanner);
  RecordAccess::borrow(bad, record);
  bad_records.reject_naming_place(bad, error);
}

FieldBatcher::FieldBatcher(Task& task, const TextFiles& files, std::vector<std::string> names, std::size_t most_rows,
                           bool parses)
    : task_(task),
      files_(files),
      names_(std::move(names)),
      most_rows_(most_rows),
      parses_(parses),
      fields_(names_.size()) {
  if (files.is_json()) finder_ = make_json_finder(names_);
}

void FieldBatcher::scan(RecordScanner& scanner, Arena& arena, const std::function<bool(const Found&)>& visit) {
  for (std::span<const RawRecord> records = scanner.next(); !records.empty(); records = scanner.next()) {
    if (parses_ && !files_.is_json()) use_header_of(files_.plan().input().file_at(records.front().position));
    for (std::size_t first = 0; first < records.size(); first += most_rows_) {
      arena.reset();
      const Found found = find(scanner, records.subspan(first, std::min(most_rows_, records.size() - first)), arena);
      if (!found.records.empty() && !visit(found)) return;
    }
  }
}

FieldBatcher::Found FieldBatcher::find(const RecordScanner& scanner, std::span<const RawRecord> records, Arena& arena) {
  if (!parses_) {
    std::generate_n(numbers_.begin(), records.size(), [this] { return next_number_++; });
    return {records, {}, numbers_.data()};
  }
  for (std::string_view*& column : fields_) column = arena.allocate_zeros<std::string_view>(records.size());
  const Format& format = files_.format();
  std::size_t rows = 0;
  for (const RawRecord& record : records) {
    numbers_[rows] = next_number_++;
    try {
      finder_->find(without_cr(format, record.bytes), fields_, rows, arena);
      good_[rows++] = record;
    } catch (const BadRecord& error) {
      files_.reject(task_, scanner, record.bytes, error);
      for (std::string_view* column : fields_) column[rows] = {};
    }
  }
  return {{good_.data(), rows}, fields_, numbers_.data()};
}

void FieldBatcher::use_header_of(std::size_t file) {
  const FileHeads& heads = files_.plan().heads();
  const std::size_t header = heads.headers.empty() ? 0 : heads.bodies[file].header;
  if (std::exchange(header_, header) == header) return;
  std::unordered_map<std::string_view, std::size_t> wanted;
  for (const std::string& name : names_) wanted.emplace(name, wanted.size());
  std::vector<std::size_t> columns;
  for (const std::size_t column : files_.columns_of_header(header)) {
    const auto found = wanted.find(files_.column_names()[column]);
    columns.push_back(found != wanted.end() ? found->second : kUnwanted);
  }
  Head head{.columns = columns.size()};
  if (!heads.headers.empty()) head.header = heads.headers[heads.headers[header].order.empty() ? header : 0].text;
  finder_ = make_delimited_finder(Schema(files_.format(), std::move(head)), columns);
}

}  // namespace faro::detail
