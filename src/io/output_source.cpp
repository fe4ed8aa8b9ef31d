#include "io/output_source.hpp"

#include "formats/compression/encoder.hpp"

namespace faro::detail {

void OutputSource::write_stretch(TaskContext& task, const Stretch& stretch, Compression compression,
                                 const BufferedWriter::Drain& drain) const {
  const std::unique_ptr<Encoder> encoder = make_encoder(task.memory, compression);
  BufferedWriter out(task, encoder->piece_bytes(), [&](std::string_view piece) {
    const std::string_view encoded = encoder->encode(piece);
    task.metrics.output_bytes += encoded.size();
    drain(encoded);
  });
  if (stretch.has_comments && comments != nullptr) {
    read_byte_spool(task, comments->spool, 0, comments->size_bytes, [&](std::string_view bytes) { out.append(bytes); });
  }
  if (stretch.has_header) out.append(header);
  for (int partition = stretch.partitions.first; partition < stretch.partitions.end; ++partition) {
    write(task, partition, out);
  }
  out.flush();
}

}  // namespace faro::detail
