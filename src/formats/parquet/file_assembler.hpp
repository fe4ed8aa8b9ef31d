#pragma once

#include "formats/compression/envelope.hpp"
#include "formats/parquet/schema.hpp"

namespace faro::detail::parquet {

/// Makes a file of what any number of RowGroupWriters have written, one after another. It passes the chunks on, and
/// keeps their metadata for the footer, in scratch once that is large.
class FileAssembler final : public Envelope {
 public:
  /// `schema` and `scratch` must outlive it.
  FileAssembler(const FileSchema& schema, Scratch& scratch, Drain drain)
      : schema_(schema), drain_(std::move(drain)), spilled_footer_(scratch) {}

  void write(std::string_view bytes) override;
  void finish() override;

 private:
  void start_file();
  void start_row_group();
  void pass_on(std::string_view bytes);

  const FileSchema& schema_;
  const Drain drain_;
  std::uint64_t file_bytes_ = 0;
  /// The size and the metadata of the next row group, as far as they have come.
  std::string lead_;
  /// What is still to come of the chunks of the latest.
  std::uint64_t chunk_bytes_ = 0;
  std::int64_t rows_ = 0;
  std::uint32_t row_groups_ = 0;
  SpillFile spilled_footer_;
  StringWriter footer_;
};

}  // namespace faro::detail::parquet
