#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

namespace faro::detail {

/// A record of a file, as its bytes.
struct RawRecord {
  std::string_view bytes;
  /// Its offset among all the inputs, which no choice of splits changes.
  std::uint64_t position = 0;
};

/// Says where a record came from.
class Origin {
 public:
  virtual ~Origin() = default;
  /// For a record of the latest batch.
  [[nodiscard]] virtual std::string describe(std::string_view record) const = 0;
};

class RecordScanner : public Origin {
 public:
  /// The next records, which last until the next call and lie in order in one padded buffer. Empty at the end.
  virtual std::span<const RawRecord> next() = 0;
};

}  // namespace faro::detail
