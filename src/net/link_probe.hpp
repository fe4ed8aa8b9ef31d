#pragma once

#include <cstdint>

#include "memory/mapping.hpp"
#include "net/endpoint.hpp"

namespace faro::detail {

/// Measures how fast bytes come from another rank. For the loop thread, while no other chunks are on their way.
class LinkProbe {
 public:
  /// Answers the probes of other ranks for as long as it lives.
  explicit LinkProbe(Endpoint& endpoint);
  LinkProbe(const LinkProbe&) = delete;
  LinkProbe& operator=(const LinkProbe&) = delete;
  ~LinkProbe();

  /// Takes some tens of milliseconds. `peer` must have a LinkProbe, and be running its loop.
  [[nodiscard]] std::uint64_t bytes_per_second_from(int peer);

 private:
  [[nodiscard]] char* buffer();
  [[nodiscard]] double seconds_to_fetch(int peer, std::size_t size_bytes);

  Endpoint& endpoint_;
  Mapping buffer_;
};

}  // namespace faro::detail
