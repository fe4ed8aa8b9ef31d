#pragma once

#include <functional>
#include <string>
#include <vector>

#include "io/output_source.hpp"

namespace faro::detail {

struct PartOutput {
  std::string staging_path;
  int parts = 0;
  Compression compression = Compression::kNone;
  bool syncs = false;
  /// Only their owner may use the staged parts.
  bool is_private = false;
  /// As Stage::saved_as.
  std::string saved_as;
};

/// Collective. Tasks on any rank write the parts into the staging directory. Then the driver's `commit` is given the
/// names of the attempts that won, in order.
void write_parts(Runtime& runtime, const OutputSource& source, const PartOutput& output,
                 const std::function<void(const std::vector<std::string>&)>& commit);

}  // namespace faro::detail
