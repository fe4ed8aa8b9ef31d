#include "jobs/join_header.hpp"

#include <cstddef>
#include <map>
#include <optional>
#include <string_view>
#include <utility>

namespace faro::detail {
namespace {

class UniqueNames {
 public:
  explicit UniqueNames(const std::vector<Columns>& columns) {
    for (const Columns& side : columns) {
      for (const std::string& name : side.names()) next_numbers_[name] = kUnused;
    }
  }

  /// Empty for the first use of `name`.
  std::optional<std::string> replacement(std::string_view name) {
    std::size_t& number = next_numbers_.find(name)->second;
    if (number == kUnused) {
      number = 2;
      return std::nullopt;
    }
    // What one name makes, no other does, so only the inputs' own names can be in the way.
    while (true) {
      std::string candidate = fmt::format("{}_{}", name, number++);
      if (!next_numbers_.contains(candidate)) return candidate;
    }
  }

 private:
  static constexpr std::size_t kUnused = 0;

  std::map<std::string_view, std::size_t> next_numbers_;
};

}  // namespace

std::string joined_header(const Format& format, const std::deque<JoinedInput>& sides,
                          const std::vector<Columns>& columns) {
  UniqueNames unique(columns);
  std::string header;
  std::string room;
  bool is_first = true;
  std::size_t unnamed_places = 0;
  for (std::size_t index = 0; index < columns.size(); ++index) {
    const std::optional<Record> names = columns.at(index).header();
    if (!names) {
      // An empty input's field has no name, and comes after the key's.
      ++unnamed_places;
      continue;
    }
    const JoinedInput& side = sides.at(index);
    const auto add = [&](const Field& field, bool is_key) {
      if (!std::exchange(is_first, false)) header += format.separator;
      const std::string_view name = names->field(field);
      const std::optional<std::string> other = unique.replacement(name);
      if (other || is_key) return format.append_field(header, other ? *other : name);
      header += side.output_field(*names, field.index().value(), room);
    };
    const bool needs_key = is_first;
    for (const Field& field : side.key().fields()) {
      // Asking for it refuses a key that lies beyond the header.
      needs_key ? add(field, true) : static_cast<void>(names->field(field));
    }
    header.append(std::exchange(unnamed_places, 0), format.separator);
    side.for_each_rest_field([&](std::size_t column) { add(column, false); });
  }
  return is_first ? "" : header.append(unnamed_places, format.separator);
}

}  // namespace faro::detail
