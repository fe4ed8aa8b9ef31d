#include "formats/compression/decoder.hpp"

#include <algorithm>
#include <utility>

#include "base/errors.hpp"

namespace faro::detail {

DecoderInput::DecoderInput(TaskMemory& memory, std::unique_ptr<ByteSource> source, std::string name,
                           std::uint64_t offset)
    : source_(std::move(source)), name_(std::move(name)), buffer_(memory.allocate(kBufferBytes)), offset_(offset) {}

std::string_view DecoderInput::unread(std::size_t least_bytes) {
  if (unread_.size() >= least_bytes || ended_) return unread_;
  std::ranges::copy(unread_, buffer_.data());
  const std::size_t kept = unread_.size();
  unread_ = {buffer_.data(), kept + read_source(buffer_.as<char>().subspan(kept))};
  return unread_;
}

void DecoderInput::consume(std::size_t bytes) {
  unread_.remove_prefix(bytes);
  offset_ += bytes;
}

std::size_t DecoderInput::read(std::span<char> into) {
  const std::size_t buffered = unread_.copy(into.data(), into.size());
  consume(buffered);
  return buffered + read_source(into.subspan(buffered));
}

std::size_t DecoderInput::read_source(std::span<char> into) {
  // A terminal would wait for a second end of file.
  if (ended_) return 0;
  const std::size_t size = source_->read(into);
  ended_ = size < into.size();
  return size;
}

void DecoderInput::refuse(std::string_view format, std::string_view fault) const {
  fail(kBadData, "{}: the {} data is {} at byte {}", name_, format, fault, offset_);
}

std::size_t Decoder::read(std::span<char> into) {
  std::size_t done = 0;
  while (done < into.size() && !at_end()) done += decode_some(into.subspan(done));
  return done;
}

}  // namespace faro::detail
