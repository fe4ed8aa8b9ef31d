#include "columns/arrow_field.hpp"

#include <map>

#include "base/errors.hpp"
#include "base/wording.hpp"
#include "columns/parse_value.hpp"

namespace faro::detail {
namespace {

/// By their powers of a thousand.
constexpr std::string_view kTimeUnits = "smun";

/// The formats that have no parameter. The first of a type is the one that faro gives.
const std::vector<std::pair<std::string_view, DataType>>& plain_formats() {
  using enum TypeId;
  static const std::vector<std::pair<std::string_view, DataType>> formats = {
      {"n", kNullType},
      {"b", kBooleanType},
      {"c", {kInt8}},
      {"s", {kInt16}},
      {"i", {kInt32}},
      {"l", kBigintType},
      {"C", {kUint8}},
      {"S", {kUint16}},
      {"I", {kUint32}},
      {"L", {kUint64}},
      {"f", {kFloat}},
      {"g", kDoubleType},
      {"e", {.id = kFloat, .annotation = Annotation::kHalfFloat}},
      {"u", kTextType},
      {"U", kTextType},
      {"vu", kTextType},
      {"z", kBytesType},
      {"Z", kBytesType},
      {"vz", kBytesType},
      {"tdD", kDateType},
      {"tdm", kDateType},
      {"tin", kIntervalType}};
  return formats;
}

std::string extension_in(const char* metadata) {
  const auto take_size = [&] { return load<std::uint32_t>(std::exchange(metadata, metadata + sizeof(std::uint32_t))); };
  const auto take_text = [&] {
    const std::size_t size = take_size();
    return std::string_view(std::exchange(metadata, metadata + size), size);
  };
  for (std::uint32_t pairs = metadata != nullptr ? take_size() : 0; pairs != 0; --pairs) {
    const std::string_view key = take_text();
    const std::string_view value = take_text();
    if (key == kArrowExtensionKey) return std::string(value);
  }
  return "";
}

ArrowField field_of(const ArrowSchema& schema, int depth) {
  if (depth > 2 * DataType::kDeepest)
    fail(kBadData, "lists and structs are nested more than {} deep", DataType::kDeepest);
  ArrowField field{schema.name != nullptr ? schema.name : "", schema.format, extension_in(schema.metadata)};
  for (const ArrowSchema* child : std::span(schema.children, static_cast<std::size_t>(schema.n_children)))
    field.children.push_back(field_of(*child, depth + 1));
  field.has_dictionary = schema.dictionary != nullptr;
  if (field.has_dictionary) field.children = {field_of(*schema.dictionary, depth + 1)};
  return field;
}

std::string format_of(const DataType& type) {
  using enum TypeId;
  const auto unit = [&] { return kTimeUnits[static_cast<std::size_t>(type.scale / 3)]; };
  if (type.is_duration()) return fmt::format("tD{}", kTimeUnits[static_cast<std::size_t>(type.duration_unit())]);
  if (type.annotation == Annotation::kUuid) return "w:16";
  if (type.annotation == Annotation::kHalfFloat) return "e";
  if (type.is_nested()) return type.id == kList ? "+l" : type.id == kMap ? "+m" : "+s";
  if (type.id == kDecimal) return fmt::format("d:{},{}", type.precision, type.scale);
  if (type.id == kBytes && type.precision != 0) return fmt::format("w:{}", type.precision);
  if (type.id == kTime) return fmt::format("tt{}", unit());
  if (type.id == kTimestamp)
    return fmt::format("ts{}:{}", unit(), !type.is_utc ? "" : type.zone.empty() ? "UTC" : type.zone);
  return std::string(std::ranges::find(plain_formats(), type, [](const auto& known) { return known.second; })->first);
}

std::optional<DataType> nested_type_of(const ArrowField& field) {
  if (field.format == "+s") return DataType::struct_of(field.columns());
  if (field.children.size() != 1) return std::nullopt;
  const DataType element = field.children.front().type();
  if (field.format == "+m") return DataType::map_of(element.members()[0].type, element.members()[1].type);
  return DataType::list_of(element);
}

/// Seconds are held as milliseconds.
std::optional<DataType> time_type_of(std::string_view format) {
  const std::size_t unit = format.size() > 2 ? kTimeUnits.find(format[2]) : std::string_view::npos;
  if (unit == std::string_view::npos) return std::nullopt;
  const int scale = std::max(3 * static_cast<int>(unit), DataType::kMilliseconds);
  if (format[1] == 'D') return DataType::duration(static_cast<int>(unit));
  if (format[1] == 't') return DataType{TypeId::kTime, 0, scale};
  if (format[1] != 's' || format.size() < 4) return std::nullopt;
  DataType type = DataType::timestamp(format.size() > 4, scale);
  if (format.substr(4) != "UTC") type.zone = format.substr(4);
  return type;
}

std::optional<DataType> type_of(const ArrowField& field) {
  const std::string& format = field.format;
  for (auto [known, type] : plain_formats()) {
    if (field.extension == "arrow.json" && type.id == TypeId::kText) type.annotation = Annotation::kJson;
    if (known == format) return type;
  }
  if (format.starts_with('+')) return format.starts_with("+u") ? std::nullopt : nested_type_of(field);
  if (format.starts_with('t')) return time_type_of(format);
  if (field.extension == "arrow.uuid" && format == "w:16")
    return DataType{.id = TypeId::kText, .annotation = Annotation::kUuid};
  const int size = field.parameter(0);
  if (format.starts_with("w:") && size > 0) return DataType{TypeId::kBytes, size};
  const int scale = field.parameter(1);
  if (format.starts_with("d:") && size <= DataType::kMostDigits && scale >= 0 && scale <= size)
    return DataType::decimal(size, scale);
  return std::nullopt;
}

/// What an exported schema points to.
struct SchemaStorage {
  std::string name;
  std::string format;
  StringWriter metadata;
  std::vector<Owned<ArrowSchema>> children;
  std::vector<ArrowSchema*> pointers;
};

}  // namespace

ArrowField ArrowField::of(const ArrowSchema& schema) { return field_of(schema, 0); }

ArrowField ArrowField::of(const Member& member) {
  const DataType& type = member.type;
  ArrowField field{member.name, format_of(type), std::string(type.arrow_extension())};
  for (const Member& inner : type.members()) field.children.push_back(of(inner));
  if (type.physical() == Physical::kList) field.children.front().name = type.id == TypeId::kMap ? "entries" : "item";
  return field;
}

ArrowField ArrowField::of_table(std::vector<Member> columns) {
  return of(Member{"", DataType::struct_of(std::move(columns))});
}

DataType ArrowField::type() const {
  if (has_dictionary) return children.front().type();
  if (const std::optional<DataType> type = type_of(*this)) return *type;
  fail(kBadUsage, "{} has the Arrow format {}, which faro has no type for: cast it first", excerpt(name),
       excerpt(format));
}

std::vector<Member> ArrowField::columns() const {
  if (format != "+s") fail(kBadUsage, "the data is one column, and not a table");
  std::vector<Member> members;
  for (const ArrowField& child : children) members.push_back({child.name, child.type()});
  return members;
}

int ArrowField::parameter(std::size_t index, int usual) const {
  std::size_t start = format.find(':');
  for (; index != 0 && start != std::string::npos; --index) start = format.find(',', start + 1);
  if (start == std::string::npos) return usual;
  return static_cast<int>(
      parse_integer(format.substr(start + 1, format.find(',', start + 1) - start - 1)).value_or(usual));
}

Owned<ArrowSchema> ArrowField::to_schema() const {
  auto storage = std::make_unique<SchemaStorage>();
  storage->name = name;
  storage->format = format;
  storage->metadata.append_bits(std::uint32_t{1});
  for (const std::string_view text : {std::string_view(kArrowExtensionKey), std::string_view(extension)}) {
    storage->metadata.append_bits(static_cast<std::uint32_t>(text.size()));
    storage->metadata.append(text);
  }
  for (const ArrowField& child : children) storage->children.push_back(child.to_schema());
  for (ArrowSchema& child : storage->children) storage->pointers.push_back(&child);
  // A map's entries and their keys are never null.
  if (format == "+m") storage->children.front().flags = storage->children.front().children[0]->flags = 0;
  ArrowSchema schema{.format = storage->format.c_str(),
                     .name = storage->name.c_str(),
                     .metadata = extension.empty() ? nullptr : storage->metadata.data(),
                     .flags = ArrowSchema::kNullable,
                     .n_children = std::ssize(children),
                     .children = storage->pointers.data(),
                     .release = [](ArrowSchema* own) {
                       delete static_cast<SchemaStorage*>(own->private_data);
                       own->release = nullptr;
                     }};
  schema.private_data = storage.release();
  return Owned(schema);
}

}  // namespace faro::detail
