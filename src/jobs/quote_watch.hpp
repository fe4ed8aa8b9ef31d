#pragma once

#include <atomic>
#include <functional>
#include <string_view>
#include <utility>

#include "faro/format.hpp"
#include "faro/record.hpp"

namespace faro::detail {

using Warn = std::function<void(std::string_view)>;

/// Warns of the first quoted field in a table that may be CSV, but is not read as that. Threads may share it.
class QuoteWatch {
 public:
  /// Tabs are left out, since text between them often starts with a quote.
  [[nodiscard]] static bool suits(const Format& format) {
    return format.kind == Format::Kind::kTable && (format.separator == ',' || format.separator == ';');
  }

  QuoteWatch(char separator, Warn warn) : separator_(separator), warn_(std::move(warn)) {}

  void look_at(const Record& record);

 private:
  const char separator_;
  const Warn warn_;
  std::atomic<bool> has_warned_ = false;
};

}  // namespace faro::detail
