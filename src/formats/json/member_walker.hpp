#pragma once

#include <string>
#include <vector>

#include "formats/json/json_syntax.hpp"

namespace faro::detail {

/// Walks objects that mostly have the members of the one before, in the same order. The bytes that lead up to a value
/// are then compared, and not parsed again. For one thread.
class MemberWalker {
 public:
  /// Of so many members, the leads are remembered.
  static constexpr std::size_t kMostPlaces = 1024;

  /// Where the scanner is at `{`. Calls `take_member(name, place, is_as_before)`, which must take one value. The name
  /// has its quotes, and `is_as_before` says that the last member to have this place had it too.
  template <class TakeMember>
  void take_members(JsonScanner& json, const TakeMember& take_member) {
    json.descend();
    for (std::size_t place = 0;; ++place) {
      const char* const start = json.position();
      std::string_view name;
      const bool is_as_before =
          place < leads_.size() && json.take_known(leads_[place].bytes, leads_[place].has_escapes);
      if (is_as_before) {
        name = {start + leads_[place].name_offset, leads_[place].name_size};
      } else if (json.take_to_child('}', place == 0)) {
        name = take_new_name(json, start, place);
      } else {
        return;
      }
      take_member(name, place, is_as_before);
    }
  }

 private:
  static constexpr std::size_t kLongestLeadBytes = 128;

  struct Lead {
    /// The brace or the comma, the name and the colon, with any white space. Empty if they are too long.
    std::string bytes;
    std::uint8_t name_offset = 0;
    std::uint8_t name_size = 0;
    bool has_escapes = false;
  };

  std::string_view take_new_name(JsonScanner& json, const char* start, std::size_t place) {
    const std::string_view name = json.take_name();
    json.peek();
    if (place < kMostPlaces) remember(place, {start, json.position()}, name, json.has_seen_escapes());
    return name;
  }

  [[gnu::noinline]] void remember(std::size_t place, std::string_view bytes, std::string_view name,
                                  bool may_have_escapes) {
    Lead& lead = place < leads_.size() ? leads_[place] : leads_.emplace_back();
    if (bytes.size() > kLongestLeadBytes) return lead.bytes.clear();
    lead.bytes = bytes;
    lead.name_offset = static_cast<std::uint8_t>(name.data() - bytes.data());
    lead.name_size = static_cast<std::uint8_t>(name.size());
    lead.has_escapes = may_have_escapes && name.find('\\') != std::string_view::npos;
  }

  std::vector<Lead> leads_;
};

}  // namespace faro::detail
