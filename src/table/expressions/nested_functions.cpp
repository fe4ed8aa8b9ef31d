// Lists, structs and maps.
#include <fmt/ranges.h>

#include "base/ascii.hpp"
#include "base/wording.hpp"
#include "table/expressions/functions.hpp"
#include "table/expressions/kernel.hpp"

namespace faro::detail {
namespace {

/// For each row, the first of its list's `elements` that equals its value in `wanted`, or else kNullRow.
Rows find_elements(const Column& lists, const Column& elements, const Column& wanted, Arena& arena) {
  const Column element_keys = key_column(elements, kKeyCell, arena);
  const Column wanted_keys = key_column(wanted, kKeyCell, arena);
  auto* const found = arena.allocate<std::uint32_t>(lists.size);
  for (std::size_t row = 0; row < lists.size; ++row) {
    const ListSlot list = lists.as<ListSlot>()[row];
    const std::span keys(element_keys.as<std::string_view>() + list.offset, list.size);
    const auto match = std::ranges::find(keys, wanted_keys.as<std::string_view>()[row]);
    const bool is_found = match != keys.end() && wanted.is_valid(row);
    found[row] = is_found ? list.offset + static_cast<std::uint32_t>(match - keys.begin()) : kNullRow;
  }
  return {found, lists.size};
}

Expr bind_map_lookup(Invocation& call) {
  const std::span<const Member> entry = call.type(0).element().members();
  call.arguments[1] = cast(call.arguments[1], entry[0].type);
  return call.finish(entry[1].type, [](const Call& rows) {
    const Column* const parts = rows.arguments[0].children->children;
    return take(parts[1], find_elements(rows.arguments[0], parts[0], rows.arguments[1], rows.arena), rows.arena);
  });
}

/// Elements count from 1, or back from -1.
Expr bind_element(Invocation& call) {
  if (call.type(0).id == TypeId::kNull) return null_constant();
  if (call.type(0).id == TypeId::kMap) return bind_map_lookup(call);
  if (const std::optional<std::string> name = text_of(call.arguments[1]); name && call.type(0).id == TypeId::kStruct)
    return member_of(call.arguments[0], *name);
  if (call.type(0).id != TypeId::kList)
    fail(kBadUsage, "{} is {}, which has no elements", describe(call.arguments[0]), call.type(0).name());
  call.expect(1, kBigintType);
  return call.finish(call.type(0).element(), [](const Call& rows) {
    auto* const sources = rows.arena.allocate<std::uint32_t>(rows.rows);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      const ListSlot list = rows.arguments[0].as<ListSlot>()[row];
      const std::int64_t number = rows.arguments[1].as<std::int64_t>()[row];
      const std::int64_t index = number < 0 ? list.size + number : number - 1;
      sources[row] = index >= 0 && index < list.size ? list.offset + static_cast<std::uint32_t>(index) : kNullRow;
    }
    return take(*rows.arguments[0].children, {sources, rows.rows}, rows.arena);
  });
}

void expect_list(Invocation& call) {
  if (call.type(0).id == TypeId::kNull) call.expect(0, DataType::list_of(kNullType));
  if (call.type(0).physical() != Physical::kList) call.refuse_types();
}

Expr bind_array_length(Invocation& call) {
  expect_list(call);
  return call.each_row<std::int64_t, ListSlot>(kBigintType, [](ListSlot list) { return list.size; });
}

Expr bind_list_contains(Invocation& call) {
  expect_list(call);
  Exprs both = {null_constant(call.type(0).element()), call.arguments[1]};
  call.arguments = {cast(call.arguments[0], DataType::list_of(unify(both, call.name))), both[1]};
  return call.finish(kBooleanType, [](const Call& rows) {
    const Column result = strict_result(rows);
    std::ranges::transform(find_elements(rows.arguments[0], *rows.arguments[0].children, rows.arguments[1], rows.arena),
                           result.as<std::uint8_t>(), [](std::uint32_t element) { return element != kNullRow; });
    return result;
  });
}

Expr bind_list_value(Invocation& call) {
  return call.finish(DataType::list_of(unify(call.arguments, "a list")), [](const Call& rows) {
    const Column lists = Column::make(rows.type, rows.rows, rows.arena);
    const std::size_t size = rows.arguments.size();
    auto* const sources = rows.arena.allocate<std::uint32_t>(rows.rows * size);
    for (std::size_t row = 0; row < rows.rows; ++row) {
      lists.as<ListSlot>()[row] = {static_cast<std::uint32_t>(row * size), static_cast<std::uint32_t>(size)};
      for (std::size_t element = 0; element < size; ++element)
        sources[row * size + element] = static_cast<std::uint32_t>(element * rows.rows + row);
    }
    *lists.children = size == 0
                          ? Column::nulls(rows.type.element(), 0, rows.arena)
                          : take(concatenate(rows.arguments, rows.arena), {sources, rows.rows * size}, rows.arena);
    return lists;
  });
}

Expr bind_array_to_string(Invocation& call) {
  expect_list(call);
  call.arguments[0] = cast(call.arguments[0], DataType::list_of(kTextType));
  call.expect(1, kTextType);
  return call.finish(kTextType, [](const Call& rows) {
    const Column& elements = *rows.arguments[0].children;
    const auto join = [&](ListSlot list, std::string_view separator, Arena& arena) {
      std::size_t size = 0;
      for (const std::string_view text : std::span(elements.as<std::string_view>() + list.offset, list.size))
        size += text.size() + separator.size();
      char* const start = arena.allocate<char>(size);
      char* at = start;
      for (std::size_t element = list.offset; element < list.offset + list.size; ++element) {
        if (elements.is_valid(element))
          at = std::ranges::copy(separator, std::ranges::copy(elements.as<std::string_view>()[element], at).out).out;
      }
      return arena.end_text(start, at == start ? at : at - separator.size());
    };
    return map_rows<std::string_view, ListSlot, std::string_view>(rows, "", join, std::make_index_sequence<2>());
  });
}

}  // namespace

Expr member_of(const Expr& value, const std::string& name) {
  const DataType& type = value->type;
  if (type.id == TypeId::kNull) return null_constant();
  if (type.id == TypeId::kMap) return call("element_at", {value, untyped_constant(name)});
  if (type.id != TypeId::kStruct)
    fail(kBadUsage, "{} is {}, so it has no member {}", describe(value), type.name(), excerpt(name));
  std::vector<std::string> names;
  for (const Member& member : type.members()) names.push_back(member.name);
  auto found = std::ranges::find(names, name);
  if (found == names.end())
    found = std::ranges::find_if(names, [&](const std::string& known) { return equals_in_any_case(known, name); });
  if (found == names.end()) {
    fail(kBadUsage, "{} has no member {}{}; it has {}", describe(value), excerpt(name), suggestion(name, names),
         fmt::join(names, ", "));
  }
  const auto index = static_cast<std::size_t>(found - names.begin());
  return Invocation{".", {value}, *found}.finish(
      type.members()[index].type, [index](const Call& rows) { return rows.arguments[0].children[index]; });
}

Expr make_struct(const std::vector<std::string>& names, Exprs values) {
  std::vector<Member> members;
  for (const Expr& value : values) members.push_back({names[members.size()], value->type});
  return Invocation{"struct_pack", std::move(values)}.finish(
      DataType::struct_of(std::move(members)), [](const Call& rows) {
        const Column result = Column::make(rows.type, rows.rows, rows.arena);
        std::ranges::copy(rows.arguments, result.children);
        return result;
      });
}

ScalarFunctions nested_functions() {
  return {{"element_at list_extract", 2, 2, bind_element},
          {"array_length cardinality", 1, 1, bind_array_length},
          {"list_contains array_contains", 2, 2, bind_list_contains},
          {"list_value", 0, ScalarFunction::kAnyNumber, bind_list_value},
          {"array_to_string", 2, 2, bind_array_to_string}};
}

}  // namespace faro::detail
