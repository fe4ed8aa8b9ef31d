#pragma once

#include <string_view>

namespace faro {

/// As "MAJOR.MINOR.PATCH".
[[nodiscard]] std::string_view version();

}  // namespace faro
