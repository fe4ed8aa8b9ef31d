// Writes the rows of a plan, in any format, to a file or to parts.
#pragma once

#include "dataset/write.hpp"
#include "faro/table_options.hpp"
#include "table/operators/operator.hpp"

namespace faro::detail {

/// Gives the batches that one task writes.
struct BatchSource {
  using EndPart = std::function<void()>;

  std::function<void(const BatchSink&, const EndPart&)> run;

  /// A printer that holds rows back must write them when `end_part` is called, since the next go to another file.
  void operator()(
      const BatchSink& sink, const EndPart& end_part = [] {}) const {
    run(sink, end_part);
  }
};

struct BatchPrinter {
  /// Writes a source's rows with a terminator after each record, and returns how many records that was.
  std::function<std::uint64_t(Task&, const BatchSource&, std::string_view terminator, ByteWriter&)> print;
  // As PartitionWriter's.
  bool is_like_source = false;
  MakeEnvelope make_envelope = nullptr;
};

/// An action. The last columns of `plan` are text, one for each of `options.partition_by`, and the rows are in their
/// order. They name directories, and the printer is not given them.
void write_batches(Engine& engine, const Plan& plan, const std::string& path, const TableWriteOptions& options,
                   const BatchPrinter& printer);

}  // namespace faro::detail
