#include "formats/schema.hpp"

#include <algorithm>
#include <limits>

#include "base/errors.hpp"

namespace faro::detail {

std::optional<std::string_view> Schema::field(std::string_view record, std::size_t index) const {
  for (; index > 0; --index) {
    const std::size_t separator = record.find(format_.separator);
    if (separator == std::string_view::npos) return std::nullopt;
    record.remove_prefix(separator + 1);
  }
  return record.substr(0, record.find(format_.separator));
}

std::uint16_t Schemas::add(const Schema& schema) {
  const auto found = std::ranges::find_if(schemas_, [&](const auto& known) { return *known == schema; });
  if (found != schemas_.end()) return static_cast<std::uint16_t>(found - schemas_.begin() + 1);
  if (schemas_.size() == std::numeric_limits<std::uint16_t>::max()) {
    fail("one Context can read at most {} different formats and headers", schemas_.size());
  }
  schemas_.push_back(std::make_shared<const Schema>(schema));
  return static_cast<std::uint16_t>(schemas_.size());
}

const Schema* Schemas::find(std::uint16_t id) const {
  return id == 0 || id > schemas_.size() ? nullptr : schemas_[id - 1U].get();
}

}  // namespace faro::detail
