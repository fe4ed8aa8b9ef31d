#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "faro/context.hpp"

namespace faro::tool {

struct Phase {
  std::string name;
  std::uint64_t elapsed_ns = 0;
};

/// The times are rank 0's, and only it has them.
struct Measurement {
  std::uint64_t input_bytes = 0;
  std::uint64_t shuffle_bytes = 0;
  std::uint64_t spills = 0;
  /// One after another, from the start of the command to its end.
  std::vector<Phase> phases;
  bool verified = false;
};

/// Where a workload runs. `directory` is empty, ends in `/`, and is the same for every rank.
struct Workbench {
  Context& context;
  std::string directory;
  std::uint64_t size_bytes = 0;
};

struct Workload {
  std::string_view name;
  /// Collective. Generates the input, times the tool's own command on it, and verifies the result.
  Measurement (*run)(const Workbench&);
};

[[nodiscard]] std::vector<Workload> all_workloads();

}  // namespace faro::tool
