#pragma once

#include <optional>

#include "columns/arrow_stream.hpp"
#include "faro/detail/graph.hpp"
#include "storage/scratch.hpp"
#include "table/relation.hpp"

namespace faro::detail {

/// The rows of a table that one rank has been given, as Arrow chunks. Reading them needs no other rank, and threads may
/// do so at once.
class ArrowResult : public std::enable_shared_from_this<ArrowResult> {
 public:
  enum class Share {
    /// Each rank gets a run of the partitions, in rank order. Rows that are partitioned by a key stay together.
    kOwn,
    kAll,
  };
  /// What is in memory belongs to the caller, and is outside the cap.
  enum class Medium { kMemory, kScratch };

  /// An action.
  ArrowResult(Engine& engine, const Relation& table, Share share, Medium medium);

  [[nodiscard]] const std::vector<Member>& columns() const { return *type_.children; }
  [[nodiscard]] std::uint64_t rows() const;
  /// From the first chunk. It keeps the result alive, and throws Error if scratch cannot be read.
  [[nodiscard]] NextChunk open() const;

 private:
  /// What one task has made.
  struct Piece {
    std::vector<std::shared_ptr<const ArrowChunk>> chunks = {};
    /// Where its chunks start in the file.
    std::vector<std::uint64_t> offsets = {};
    std::uint64_t rows = 0;
  };

  [[nodiscard]] Piece make_piece(Task& task, const std::function<void(const BatchSink&)>& source);
  [[nodiscard]] std::uint64_t write_chunk(Scratch& scratch, const ArrowChunk& chunk);
  [[nodiscard]] std::shared_ptr<const ArrowChunk> read_chunk(std::uint64_t offset) const;
  void take_own(Engine& engine, const Plan& plan);
  void take_all(Engine& engine, const Plan& plan);

  const DataType type_;
  const Medium medium_;
  std::vector<Piece> pieces_;

  /// Tasks write under it.
  std::mutex mutex_;
  /// The file has no name, so it may outlast its Context.
  std::unique_ptr<File> writer_;
  std::unique_ptr<File> reader_;
  std::uint64_t file_bytes_ = 0;
};

/// The columns that `*` gives.
[[nodiscard]] std::vector<Member> members_of(const Relation& table);

}  // namespace faro::detail
