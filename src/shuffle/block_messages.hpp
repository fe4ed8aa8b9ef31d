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

struct RemoveMapOutput {
  ShuffleId shuffle = 0;
  int map = 0;

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& shuffle& map;
  }
};

}  // namespace faro::detail
