// What a fetcher and a block server say to each other. The server keeps nothing between requests.
#pragma once

#include <string>
#include <vector>

#include "base/ids.hpp"
#include "shuffle/index_file.hpp"

namespace faro::detail {

struct LocateBlocks {
  ShuffleId shuffle = 0;
  IdRange partitions;
  std::vector<int> maps;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& partitions& maps;
  }
};

/// An extent for each map, up to the first that has an `error`.
struct LocatedBlocks {
  std::vector<Extent> extents;
  std::string error;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& extents& error;
  }
};

struct BlockPiece {
  int map = 0;
  Extent extent;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& map& extent;
  }
};

/// Answered, always, by one chunk with this tag: the pieces end to end, or as much of them as could be read.
struct FetchChunk {
  int tag = 0;
  ShuffleId shuffle = 0;
  std::vector<BlockPiece> pieces;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& tag& shuffle& pieces;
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
