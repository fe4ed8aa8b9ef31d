#pragma once

#include <functional>
#include <string_view>

namespace faro::detail {

/// Makes one file of the bytes that tasks have encoded for it, by adding what only a whole file has, such as a footer.
/// For one thread at a time.
class Envelope {
 public:
  /// Takes the file's bytes.
  using Drain = std::function<void(std::string_view)>;

  virtual ~Envelope() = default;
  /// The bytes come in order, and are cut anywhere.
  virtual void write(std::string_view bytes) = 0;
  virtual void finish() = 0;
};

}  // namespace faro::detail
