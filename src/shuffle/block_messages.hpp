// What a fetcher and a block server say to each other.
#pragma once

#include <cstddef>
#include <vector>

#include "base/ids.hpp"
#include "store/chunk.hpp"

namespace faro::detail {

/// Answered, always, by one chunk with this tag.
struct FetchChunk {
  int tag = 0;
  ChunkRequest request;
  std::size_t most_bytes = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& tag& request& most_bytes;
  }
};

/// Asks a rank to remove the `damaged` outputs, and those of the `suspect` that are not whole. The answer lists the
/// latter, so that a disk that was wiped is found out at once, and not an output at a time.
struct AuditMapOutputs {
  ShuffleId shuffle = 0;
  std::vector<int> damaged;
  std::vector<int> suspect;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& damaged& suspect;
  }
};

}  // namespace faro::detail
