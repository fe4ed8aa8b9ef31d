#include "io/output_source.hpp"

#include "formats/compression/encoder.hpp"

namespace faro::detail {

void OutputSource::write_range(TaskContext& task, const OutputRange& range, Compression compression,
                               const BufferedWriter::Drain& drain) const {
  const std::unique_ptr<Encoder> encoder = make_encoder(task.memory, compression);
  BufferedWriter out(task, encoder->piece_bytes(), [&](std::string_view piece) {
    const std::string_view encoded = encoder->encode(piece);
    task.metrics.output_bytes += encoded.size();
    drain(encoded);
  });
  if (range.has_comments && comments != nullptr) {
    read_byte_spool(task, comments->spool, 0, comments->size_bytes, [&](std::string_view bytes) { out.append(bytes); });
  }
  if (range.has_header) out.append(header);
  for (int partition = range.partitions.first; partition < range.partitions.end; ++partition) {
    write(task, partition, out);
  }
  out.flush();
}

}  // namespace faro::detail
