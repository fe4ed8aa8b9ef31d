#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "faro/context.hpp"

namespace faro::tool {

/// What the ranks of a job run on. Containers that share a kernel are one machine, whatever their host names.
struct Hardware {
  /// Rank 0's model.
  std::string cpu;
  std::uint64_t machines = 0;
  /// The processors that the ranks may run on, and the machines' RAM.
  std::uint64_t cores = 0;
  std::uint64_t memory_bytes = 0;
  /// How many of the cores the task threads can keep busy.
  std::uint64_t cores_used = 0;
  /// Whether any machine has more ranks or task threads than cores.
  bool oversubscribed = false;

  /// Collective. Without `threads` for each rank, the ranks of a machine share out its cores.
  [[nodiscard]] static Hardware survey(const Context& context, std::optional<std::uint64_t> threads);
};

}  // namespace faro::tool
