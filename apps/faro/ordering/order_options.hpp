#pragma once

#include "cli/command.hpp"
#include "ordering/line_order.hpp"

namespace faro::tool {

/// GNU sort's options that decide an order.
class OrderOptions {
 public:
  /// They change this object, which must outlive them.
  [[nodiscard]] Options options();

  [[nodiscard]] LineOrder line_order() const;
  [[nodiscard]] bool is_unique() const { return unique_; }

 private:
  std::vector<KeyDefinition> keys_;
  KeyFlags global_;
  std::optional<char> separator_;
  bool stable_ = false;
  bool unique_ = false;
};

}  // namespace faro::tool
