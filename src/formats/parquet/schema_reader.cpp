// From a file's schema to faro's types, by the specification's rules for old annotations and old lists.
#include <fmt/ranges.h>

#include "base/errors.hpp"
#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {
namespace {

/// The logical type that an element has, or that its old annotation stands for.
LogicalType logical_type_of(const SchemaElement& element) {
  using enum ConvertedType;
  if (element.logical_type || !element.converted_type) return element.logical_type.value_or(LogicalType{});
  const ConvertedType old = *element.converted_type;
  LogicalType type;
  if (old == kUtf8) type.string.emplace();
  if (old == kEnum) type.enumeration.emplace();
  if (old == kJson) type.json.emplace();
  if (old == kBson) type.bson.emplace();
  if (old == kMap || old == kMapKeyValue) type.map.emplace();
  if (old == kList) type.list.emplace();
  if (old == kDate) type.date.emplace();
  if (old == kDecimal) type.decimal = {element.scale.value_or(0), element.precision.value_or(0)};
  if (old >= kTimeMillis && old <= kTimestampMicros) {
    TimeType& time = (old <= kTimeMicros ? type.time : type.timestamp).emplace(TimeType{true});
    (old == kTimeMillis || old == kTimestampMillis ? time.unit.millis : time.unit.micros).emplace();
  }
  if (old >= kUint8 && old <= kInt64) {
    const int step = (static_cast<int>(old) - static_cast<int>(kUint8)) % 4;
    type.integer = {static_cast<std::int8_t>(8 << step), old >= kInt8};
  }
  return type;
}

DataType integer_type(const LogicalType& logical, bool is_long) {
  const std::optional<TimeType>& time = logical.time ? logical.time : logical.timestamp;
  if (time && (time->unit.millis || time->unit.micros || time->unit.nanos)) {
    const int scale = time->unit.millis   ? DataType::kMilliseconds
                      : time->unit.micros ? DataType::kMicroseconds
                                          : DataType::kNanoseconds;
    return {logical.time ? TypeId::kTime : TypeId::kTimestamp, 0, scale, time->is_adjusted_to_utc};
  }
  if (logical.date && !is_long) return kDateType;
  const IntType integer = logical.integer.value_or(IntType{32, true});
  const int step = is_long ? 3 : integer.bit_width == 8 ? 0 : integer.bit_width == 16 ? 1 : 2;
  return {static_cast<TypeId>(static_cast<int>(integer.is_signed ? TypeId::kInt8 : TypeId::kUint8) + step)};
}

DataType bytes_type(const SchemaElement& element, const LogicalType& logical, const Leaf& leaf) {
  if (logical.string) return kTextType;
  if (logical.enumeration) return {.id = TypeId::kText, .annotation = Annotation::kEnum};
  if (logical.json) return {.id = TypeId::kText, .annotation = Annotation::kJson};
  if (leaf.is_byte_array())
    return {.id = TypeId::kBytes, .annotation = logical.bson ? Annotation::kBson : Annotation{}};
  if (logical.uuid && leaf.width == 16) return {.id = TypeId::kText, .annotation = Annotation::kUuid};
  if (logical.float16 && leaf.width == 2) return {.id = TypeId::kFloat, .annotation = Annotation::kHalfFloat};
  if (element.converted_type == ConvertedType::kInterval && leaf.width == 12) return kIntervalType;
  return {TypeId::kBytes, static_cast<int>(leaf.width)};
}

DataType leaf_type(const SchemaElement& element, Leaf& leaf) {
  using enum PhysicalType;
  const LogicalType logical = logical_type_of(element);
  if (logical.unknown) return kNullType;
  if (leaf.physical == kBoolean) return kBooleanType;
  if (leaf.physical == kInt96) return kTimestampType;
  if (leaf.physical == kFloat || leaf.physical == kDouble)
    return {leaf.physical == kFloat ? TypeId::kFloat : TypeId::kDouble};
  if (const std::optional<DecimalType>& decimal = logical.decimal) {
    if (decimal->precision >= 1 && decimal->precision <= DataType::kMostDigits && decimal->scale >= 0 &&
        decimal->scale <= decimal->precision) {
      return DataType::decimal(decimal->precision, decimal->scale);
    }
    leaf.obstacle = fmt::format("it is a decimal({}, {}), and faro's have from 1 to {} digits", decimal->precision,
                                decimal->scale, DataType::kMostDigits);
    return kBytesType;
  }
  return leaf.physical <= kInt64 ? integer_type(logical, leaf.physical == kInt64) : bytes_type(element, logical, leaf);
}

std::size_t raw_width(const SchemaElement& element, PhysicalType physical) {
  constexpr std::array<std::size_t, 7> kWidths = {1, 4, 8, 12, 4, 8, sizeof(std::string_view)};
  if (static_cast<std::size_t>(physical) < kWidths.size()) return kWidths[static_cast<std::size_t>(physical)];
  const std::int32_t length = element.type_length.value_or(0);
  require_sound(physical == PhysicalType::kFixedBytes && length > 0, "a column has no known type");
  return static_cast<std::size_t>(length);
}

/// Walks the elements, which are a tree in preorder.
class SchemaReader {
 public:
  explicit SchemaReader(FileSchema& schema) : schema_(schema) {}

  void read() {
    for (int count = children_of(take()); count > 0; --count) schema_.columns.push_back(field({}));
  }

 private:
  /// It keeps the levels within a byte, and the recursion shallow.
  static constexpr std::size_t kDeepest = 2 * std::size_t{DataType::kDeepest};

  struct Place {
    std::vector<std::string> path;
    std::uint8_t definition = 0;
    std::uint8_t repetition = 0;

    [[nodiscard]] Place into(const SchemaElement& element) const {
      if (path.size() >= kDeepest) throw BadFile("its columns are nested too deep");
      if (element.name.size() > kLongestString)
        throw BadFile(fmt::format("a column's name is over {} bytes long", kLongestString));
      Place inner = *this;
      inner.path.push_back(element.name);
      if (element.repetition.value_or(Repetition::kRequired) != Repetition::kRequired) ++inner.definition;
      if (is_repeated(element)) ++inner.repetition;
      return inner;
    }
  };

  static int children_of(const SchemaElement& element) { return element.num_children.value_or(0); }
  static bool is_repeated(const SchemaElement& element) { return element.repetition == Repetition::kRepeated; }

  [[nodiscard]] const SchemaElement& peek() const {
    require_sound(next_ < schema_.elements.size(), "its schema is cut short");
    return schema_.elements[next_];
  }
  const SchemaElement& take() {
    const SchemaElement& element = peek();
    ++next_;
    return element;
  }

  static SchemaNode list(const std::string& name, const Place& outer, SchemaNode element, bool is_map = false) {
    const DataType type =
        is_map ? DataType::map_of(element.children[0].type, element.children[1].type) : DataType::list_of(element.type);
    SchemaNode node{name,
                    type,
                    outer.definition,
                    static_cast<std::uint8_t>(outer.repetition + 1),
                    element.first_leaf,
                    element.end_leaf};
    node.children.push_back(std::move(element));
    return node;
  }

  /// The next element, as a member of a group. One that is repeated is a list of itself.
  SchemaNode field(const Place& outer) {
    const SchemaElement& element = take();
    SchemaNode node = value(element, outer.into(element));
    return is_repeated(element) ? list(element.name, outer, std::move(node)) : node;
  }

  /// An element that has been taken, whatever its repetition.
  SchemaNode value(const SchemaElement& element, const Place& place) {
    if (children_of(element) <= 0) return leaf(element, place);
    const LogicalType logical = logical_type_of(element);
    if (children_of(element) != 1 || !is_repeated(peek()) || (!logical.list && !logical.map))
      return group(element, place);
    const SchemaElement& repeated = take();
    const Place inner = place.into(repeated);
    if (logical.map && children_of(repeated) == 2) return list(element.name, place, group(repeated, inner), true);
    const bool is_own_element = children_of(repeated) != 1 || is_repeated(peek()) || repeated.name == "array" ||
                                repeated.name == element.name + "_tuple";
    return list(element.name, place, is_own_element ? value(repeated, inner) : field(inner));
  }

  SchemaNode group(const SchemaElement& element, const Place& place) {
    SchemaNode node{.name = element.name, .definition = place.definition, .first_leaf = schema_.leaves.size()};
    std::vector<Member> members;
    for (int count = children_of(element); count > 0; --count) {
      const SchemaNode& child = node.children.emplace_back(field(place));
      members.push_back({child.name, child.type});
    }
    node.type = DataType::struct_of(std::move(members));
    node.end_leaf = schema_.leaves.size();
    return node;
  }

  SchemaNode leaf(const SchemaElement& element, const Place& place) {
    if (!element.type) throw BadFile(fmt::format("the struct {} has no members", element.name));
    // Each leaf has a copy of its whole path.
    for (const std::string& name : place.path) path_bytes_ += sizeof(std::string) + name.size();
    if (path_bytes_ > 4 * kMiB) throw BadFile("it has too many columns, or their names are too long");
    Leaf& leaf = schema_.leaves.emplace_back(Leaf{.path = place.path,
                                                  .physical = *element.type,
                                                  .width = raw_width(element, *element.type),
                                                  .max_definition = place.definition,
                                                  .max_repetition = place.repetition});
    leaf.type = leaf_type(element, leaf);
    return {element.name, leaf.type, place.definition, 0, schema_.leaves.size() - 1, schema_.leaves.size()};
  }

  FileSchema& schema_;
  std::size_t next_ = 0;
  std::size_t path_bytes_ = 0;
};

}  // namespace

std::string Leaf::name() const { return fmt::format("{}", fmt::join(path, ".")); }

FileSchema FileSchema::of(std::vector<SchemaElement> elements) {
  FileSchema schema{std::move(elements)};
  try {
    SchemaReader(schema).read();
  } catch (const Error& error) {
    throw BadFile(error.what());
  }
  return schema;
}

}  // namespace faro::detail::parquet
