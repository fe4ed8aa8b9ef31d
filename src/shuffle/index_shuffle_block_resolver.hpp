#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "base/ids.hpp"
#include "shuffle/index_file.hpp"
#include "storage/scratch.hpp"

namespace faro::detail {

/// A spool is stored like a map output of a shuffle, under a name of its own.
enum class OutputKind { kShuffle, kSpool };

/// Keeps this rank's map outputs, each a data file and an index file. Under a checkpoint they are in a shared
/// directory, where it finds those of other ranks and earlier runs too. Thread-safe.
class IndexShuffleBlockResolver {
 public:
  /// Up to `most_open_outputs` stay open between reads, at two descriptors each.
  IndexShuffleBlockResolver(Scratch& scratch, int most_open_outputs);

  [[nodiscard]] bool is_shared() const { return !scratch_.shared_directory().empty(); }

  /// Makes `data` the map's output, and returns its partition sizes. If an earlier attempt's output is whole, that
  /// one stays instead, and its sizes are returned.
  [[nodiscard]] std::vector<std::uint64_t> commit(ShuffleId shuffle, int map, ScratchFile data,
                                                  std::vector<std::uint64_t> partition_bytes,
                                                  OutputKind kind = OutputKind::kShuffle);

  /// Both throw Error if the output is missing or damaged. The blocks must not be empty.
  [[nodiscard]] Extent locate(ShuffleId shuffle, int map, IdRange partitions);
  [[nodiscard]] std::shared_ptr<File> open_data(ShuffleId shuffle, int map);

  /// For outputs that are needed no more. Their files stay under a checkpoint, and if scratch is kept.
  void remove(ShuffleId shuffle, IdRange maps);

  /// The same, for all but the first `partitions` of each output, as far as it can.
  void cut_short(ShuffleId shuffle, int partitions);

  /// Whether it should have the output, and its files are missing or of the wrong size.
  [[nodiscard]] bool is_broken(ShuffleId shuffle, int map);
  /// For a damaged output, whose files always go.
  void discard(ShuffleId shuffle, int map);
  /// For when another rank may have replaced shared files that are open here.
  void close_files();

 private:
  using Key = std::pair<ShuffleId, int>;

  struct Output {
    const std::string* directory = nullptr;
    OutputKind kind = OutputKind::kShuffle;
    bool stays_open = false;
    /// The data file's size, once it has been cut short.
    std::optional<std::uint64_t> kept_bytes;
    std::shared_ptr<File> data;
    std::shared_ptr<File> index;
  };

  enum class Part { kData, kIndex };

  /// Null if this rank has no such output. The mutex must be held.
  [[nodiscard]] Output* find(Key key);
  [[nodiscard]] static std::string path(Key key, const Output& output, Part part);
  [[nodiscard]] std::shared_ptr<File> open(Key key, Part part);
  /// Closes its files. The mutex must be held.
  void release(Output& output);
  [[nodiscard]] std::optional<std::vector<std::uint64_t>> sizes_if_whole(Key key, const Output& output) const;
  void remove_files(Key key, const Output& output) const;

  Scratch& scratch_;
  /// Held while a file is cut, so that it is neither replaced nor judged by its size. Taken before `mutex_`, which
  /// readers need meanwhile.
  std::mutex cut_mutex_;
  std::mutex mutex_;
  std::map<Key, Output> outputs_;
  // Reducers read the outputs in a cycle, which would defeat eviction, so the first to be read keep their places.
  int spare_open_outputs_;
};

}  // namespace faro::detail
