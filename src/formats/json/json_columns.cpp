#include <unordered_map>

#include "base/errors.hpp"
#include "base/wording.hpp"
#include "faro/record.hpp"
#include "formats/json/member_walker.hpp"
#include "formats/text/field_finder.hpp"

namespace faro::detail {
namespace {

/// Finds members by name, where most objects have them in the same order. For one thread.
class MemberIndex {
 public:
  explicit MemberIndex(std::vector<std::string> names) : names_(std::move(names)) {
    for (std::size_t index = 0; index < names_.size(); ++index) indices_.emplace(names_[index], index);
  }

  /// Where the scanner is at an object: sets `values[member][row]` for each of its members that is known.
  [[gnu::flatten]] void take_members(JsonScanner& json, std::span<std::string_view* const> values, std::size_t row) {
    walker_.take_members(json, [&](std::string_view name, std::size_t place, bool is_as_before) {
      const std::size_t member = is_as_before ? latest_[place] : look_up(name, place);
      const std::string_view value = json.take_value();
      if (member != kUnwanted) values[member][row] = value;
    });
  }

 private:
  [[gnu::noinline]] std::size_t look_up(std::string_view quoted, std::size_t place) {
    const auto found = indices_.find(json_string_value(quoted, room_));
    const std::size_t member = found != indices_.end() ? found->second : kUnwanted;
    if (place >= MemberWalker::kMostPlaces) return member;
    if (place >= latest_.size()) latest_.resize(place + 1);
    latest_[place] = member;
    return member;
  }

  const std::vector<std::string> names_;
  std::unordered_map<std::string_view, std::size_t> indices_;
  MemberWalker walker_;
  /// The member that was last seen at each place in an object.
  std::vector<std::size_t> latest_;
  std::string room_;
};

class JsonFinder final : public FieldFinder {
 public:
  explicit JsonFinder(std::vector<std::string> names) : members_(std::move(names)) {}

  void find(std::string_view text, std::span<std::string_view* const> fields, std::size_t row,
            Arena& /*arena*/) override {
    JsonScanner json(text);
    require_json_object(json, text);
    members_.take_members(json, fields, row);
    json.expect_end();
  }

 private:
  MemberIndex members_;
};

/// Makes the rows null whose values are not of the kind that starts with `opener`.
Column nested_column(std::span<std::string_view> values, const DataType& type, char opener, Arena& arena) {
  Column column = Column::make(type, values.size(), arena);
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (!values[row].starts_with(opener)) column.set_null(row, arena);
  }
  return column;
}

Column read_objects(std::span<std::string_view> values, const DataType& type, const ValueRules& rules, Arena& arena,
                    const RejectField& reject) {
  const Column column = nested_column(values, type, '{', arena);
  std::vector<std::string> names;
  std::vector<std::string_view*> members;
  for (const Member& member : type.members()) {
    names.push_back(member.name);
    members.push_back(arena.allocate_zeros<std::string_view>(values.size()));
  }
  MemberIndex index(std::move(names));
  for (std::size_t row = 0; row < values.size(); ++row) {
    if (JsonScanner json(values[row]); column.is_valid(row)) index.take_members(json, members, row);
  }
  for (std::size_t member = 0; member < members.size(); ++member)
    column.children[member] =
        read_json_values({members[member], values.size()}, type.members()[member].type, rules, arena, reject);
  return column;
}

Column read_arrays(std::span<std::string_view> values, const DataType& type, const ValueRules& rules, Arena& arena,
                   const RejectField& reject) {
  const Column column = nested_column(values, type, '[', arena);
  const auto for_each_element = [&](std::size_t row, const auto& visit) {
    if (JsonScanner json(values[row]); column.is_valid(row))
      json.take_children([&](std::string_view) { visit(json.take_value()); });
  };
  const std::span lists(column.as<ListSlot>(), values.size());
  std::uint32_t count = 0;
  for (std::size_t row = 0; row < values.size(); ++row) {
    const std::uint32_t first = count;
    for_each_element(row, [&](std::string_view) { ++count; });
    lists[row] = {column.is_valid(row) ? first : 0, count - first};
  }
  const std::span elements(arena.allocate<std::string_view>(count), count);
  for (std::size_t row = 0, next = 0; row < values.size(); ++row)
    for_each_element(row, [&](std::string_view value) { elements[next++] = value; });
  *column.children =
      read_json_values(elements, type.element(), rules, arena, [&](std::size_t element, std::string_view text) {
        const auto holder =
            std::ranges::find_if(lists, [&](ListSlot list) { return element < list.offset + list.size; });
        reject(static_cast<std::size_t>(holder - lists.begin()), text);
      });
  return column;
}

}  // namespace

std::unique_ptr<FieldFinder> make_json_finder(std::vector<std::string> names) {
  return std::make_unique<JsonFinder>(std::move(names));
}

Column read_json_values(std::span<std::string_view> values, const DataType& type, const ValueRules& rules, Arena& arena,
                        const RejectField& reject) {
  if (type.id == TypeId::kStruct) return read_objects(values, type, rules, arena, reject);
  if (type.id == TypeId::kList) return read_arrays(values, type, rules, arena, reject);
  Column texts{&type, values.size(), values.data()};
  for (std::size_t row = 0; row < values.size(); ++row) {
    std::string_view& value = values[row];
    bool is_null = value.empty() || is_json_null(value);
    if (value.starts_with('"') && value.find('\\') == std::string_view::npos) {
      value = value.substr(1, value.size() - 2);
    } else if (value.starts_with('"')) {
      char* const decoded = arena.allocate<char>(value.size());
      value = arena.end_text(decoded, decode_json_string(value, decoded));
    }
    if (!is_null && !rules.is_null(value)) continue;
    value = {};
    texts.set_null(row, arena);
  }
  // An empty string is text, and not a null.
  return type.physical() == Physical::kString ? texts : read_fields(values, type, rules, arena, reject);
}

}  // namespace faro::detail
