#pragma once

#include "faro/detail/actions.hpp"
#include "io/output_source.hpp"

namespace faro::detail {

/// How the partitions of a result become the bytes of files.
struct PartitionWriter {
  /// Writes a partition with a terminator after each record, and returns how many records that was.
  std::function<std::uint64_t(Task&, int partition, std::string_view terminator, ByteWriter&, const StartPart&)> write;
  /// The output takes its terminator, header and comments from the files that the records came from.
  bool is_like_source = false;
  // As OutputSource's.
  MakeEnvelope make_envelope = nullptr;
  bool starts_own_parts = false;
  /// If it is set, it is called once the output has been claimed, and may run stages.
  std::function<void()> prepare = nullptr;
};

/// An action.
void write(Engine& engine, Movable data, const std::string& path, const WriteOptions& options,
           const PartitionWriter& writer);

}  // namespace faro::detail
