// Frames give records that lie inside them, or CorruptData.
#include <string>

#include "base/errors.hpp"
#include "fuzzer.hpp"
#include "storage/frame_reader.hpp"

namespace faro::test {
namespace {

using detail::FrameHeader;

class StringSource final : public detail::ByteSource {
 public:
  explicit StringSource(std::string_view bytes) : rest_(bytes) {}

  std::size_t read(std::span<char> into) override {
    const std::size_t size = rest_.copy(into.data(), into.size());
    rest_.remove_prefix(size);
    return size;
  }

 private:
  std::string_view rest_;
};

/// No fuzzer guesses a checksum, and the code behind it must be reached too.
std::string with_true_checksums(std::string frames) {
  for (std::size_t at = 0; at + sizeof(FrameHeader) <= frames.size();) {
    auto header = detail::load<FrameHeader>(&frames[at]);
    header.checksum = header.compute_checksum(std::string_view(frames).substr(at + sizeof header, header.stored_bytes));
    detail::store(&frames[at], header);
    at += sizeof header + header.stored_bytes;
  }
  return frames;
}

}  // namespace

void fuzz(std::string_view input) {
  static detail::MemoryPool pool(64 * detail::kMiB, 1, 64 * detail::kMiB);
  detail::TaskMemory memory(pool);
  const std::string frames = with_true_checksums(std::string(input));
  StringSource source(frames);
  detail::FrameReader reader(memory);
  reader.start(source, frames.size());
  try {
    for_each_record(reader, [](const detail::RecordView& record) {
      require(record.size <= detail::kFrameBytes && record.key_size <= record.size &&
              record.value_offset <= record.size);
      static_cast<void>(detail::checksum(0, record.bytes()));
    });
  } catch (const detail::CorruptData&) {
    // The one way in which damage may show.
  }
}

}  // namespace faro::test
