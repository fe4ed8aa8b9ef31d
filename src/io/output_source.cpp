#include "io/output_source.hpp"

#include "formats/compression/encoder.hpp"

namespace faro::detail {
namespace {

/// Adds only what ends a compressed file.
class TextEnvelope final : public Envelope {
 public:
  TextEnvelope(Compression compression, Drain drain) : end_(end_of_file(compression)), drain_(std::move(drain)) {}

  void write(std::string_view bytes) override { drain_(bytes); }
  void finish() override {
    if (!end_.empty()) drain_(end_);
  }

 private:
  const std::string_view end_;
  const Drain drain_;
};

}  // namespace

std::unique_ptr<Envelope> OutputSource::open_envelope(Scratch& scratch, Compression compression,
                                                      Envelope::Drain drain) const {
  if (make_envelope) return make_envelope(scratch, std::move(drain));
  return std::make_unique<TextEnvelope>(compression, std::move(drain));
}

void OutputSource::write_range(TaskContext& task, const OutputRange& range, Compression compression,
                               const BufferedWriter::Drain& drain, const StartPart& open_part) const {
  const std::unique_ptr<Encoder> encoder = make_encoder(task.memory, compression);
  BufferedWriter out(task, encoder->piece_bytes(), [&](std::string_view piece) {
    const std::string_view encoded = encoder->encode(piece);
    task.metrics.output_bytes += encoded.size();
    drain(encoded);
  });
  bool has_comments = range.has_comments && comments != nullptr;
  const StartPart start_part = [&](std::string_view directory) {
    out.flush();
    if (open_part) open_part(directory);
    if (std::exchange(has_comments, false)) {
      read_byte_spool(task, comments->spool, 0, comments->size_bytes,
                      [&](std::string_view bytes) { out.append(bytes); });
    }
    if (range.has_header) out.append(header);
  };
  if (!starts_own_parts) start_part("");
  for (int partition = range.partitions.first; partition < range.partitions.end; ++partition) {
    write(task, partition, out, start_part);
  }
  out.flush();
}

}  // namespace faro::detail
