#pragma once

#include <functional>
#include <string>

#include "faro/options.hpp"
#include "formats/compression/envelope.hpp"
#include "io/buffered_writer.hpp"
#include "io/byte_spool.hpp"

namespace faro::detail {

/// What one task writes: a run of partitions, and whatever stands above them.
struct OutputRange {
  IdRange partitions;
  bool has_comments = false;
  bool has_header = false;
};

/// Ends the task's part, if it has one, and starts another. That lies in a relative `directory`, unless it is empty.
using StartPart = std::function<void(std::string_view directory)>;
using MakeEnvelope = std::function<std::unique_ptr<Envelope>(Scratch&, Envelope::Drain)>;

/// What is to be written, a partition at a time.
struct OutputSource {
  int partitions = 0;
  std::uint64_t size_bytes = 0;
  std::function<Placement(int partition)> place;
  std::function<void(TaskContext&, int partition, ByteWriter&, const StartPart&)> write;
  /// They come first, once. May be null.
  const SpooledBytes* comments = nullptr;
  /// Comes next, and starts every other part too. It has its terminator.
  std::string header;
  /// On the driver, just before the commit, which it stops by throwing.
  std::function<void()> check_inputs;
  /// If it is set, tasks may call it to say that the partitions before `end` have been written.
  std::function<void(int end)> release_before;
  std::string stage_name = "write";

  /// Null for text.
  MakeEnvelope make_envelope = nullptr;
  /// Whether `write` starts each part itself, so that a partition makes any number. Only a directory takes that.
  bool starts_own_parts = false;

  [[nodiscard]] std::unique_ptr<Envelope> open_envelope(Scratch& scratch, Compression compression,
                                                        Envelope::Drain drain) const;
  /// Gives `drain` the range's bytes, compressed, a piece at a time. It calls `open_part` before those of each part.
  void write_range(TaskContext& task, const OutputRange& range, Compression compression,
                   const BufferedWriter::Drain& drain, const StartPart& open_part = nullptr) const;
};

}  // namespace faro::detail
