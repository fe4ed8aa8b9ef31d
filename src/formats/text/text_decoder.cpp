#include "formats/text/text_decoder.hpp"

#include <iconv.h>

#include <algorithm>
#include <cerrno>
#include <cstdint>
#include <utility>

#include "base/errors.hpp"

namespace faro::detail {
namespace {

/// iconv's name for what a BOM announces. Null for UTF-8.
const char* wide_encoding_of(const Format& format, std::string_view start) {
  using namespace std::string_view_literals;
  if (!format.require_text) return nullptr;
  if (start.starts_with("\xff\xfe\0\0"sv) || start.starts_with("\0\0\xfe\xff"sv)) return "UTF-32";
  return start.starts_with("\xff\xfe") || start.starts_with("\xfe\xff") ? "UTF-16" : nullptr;
}

/// Whether the text has a CR, and no LF but in a CSV's quotes or as its last byte.
bool lines_end_in_cr(const Format& format, std::string_view start) {
  if (!format.require_text || format.terminator != '\n') return false;
  start = start.substr(0, kTextStartBytes);
  if (start.ends_with('\n')) start.remove_suffix(start.ends_with("\r\n") ? 2 : 1);
  bool has_cr = false;
  bool in_quotes = false;
  for (std::size_t at = 0; at < start.size(); ++at) {
    if (start[at] == '"' && format.kind == Format::Kind::kCsv) in_quotes = !in_quotes;
    if (start[at] == '\n' && !in_quotes) return false;
    // The LF of a CRLF may lie just beyond the start.
    has_cr = has_cr || (start[at] == '\r' && !in_quotes && at + 1 != kTextStartBytes);
  }
  return has_cr;
}

class WideTextDecoder final : public Decoder {
 public:
  WideTextDecoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input, const char* encoding)
      : Decoder(std::move(input)),
        encoding_(encoding),
        buffer_(memory.allocate(DecoderInput::kBufferBytes)),
        converter_(iconv_open("UTF-8", encoding)) {
    if (reinterpret_cast<std::intptr_t>(converter_) == -1) throw IoError("convert", this->input().name(), errno);
  }
  ~WideTextDecoder() override { iconv_close(converter_); }

 private:
  static constexpr std::size_t kLongestCharacterBytes = 4;

  bool at_end() override { return converted_.empty() && input().unread().empty(); }

  std::size_t decode_some(std::span<char> into) override {
    if (converted_.empty()) convert();
    const std::size_t size = converted_.copy(into.data(), into.size());
    converted_.remove_prefix(size);
    return size;
  }

  void convert() {
    const std::string_view from = input().unread(kLongestCharacterBytes);
    // iconv only reads through this pointer.
    char* in = const_cast<char*>(from.data());
    std::size_t in_bytes = from.size();
    char* out = buffer_.data();
    std::size_t out_bytes = buffer_.size();
    iconv(converter_, &in, &in_bytes, &out, &out_bytes);
    if (in == from.data()) input().refuse(encoding_, errno == EINVAL ? "cut short" : "not valid");
    input().consume(from.size() - in_bytes);
    converted_ = {buffer_.data(), out};
  }

  const char* const encoding_;
  const Buffer buffer_;
  iconv_t converter_;
  std::string_view converted_;
};

/// Each CR, and each CRLF, becomes an LF.
class CrDecoder final : public Decoder {
 public:
  CrDecoder(std::unique_ptr<DecoderInput> input, bool has_quotes)
      : Decoder(std::move(input)), has_quotes_(has_quotes) {}

 private:
  bool at_end() override { return input().unread().empty(); }

  std::size_t decode_some(std::span<char> into) override {
    const std::string_view from = input().unread();
    const std::size_t size = std::min(from.size(), into.size());
    char* out = into.data();
    for (std::size_t at = 0; at < size; ++at) {
      const bool follows_cr = std::exchange(follows_cr_, from[at] == '\r');
      if (from[at] == '"' && has_quotes_) in_quotes_ = !in_quotes_;
      if (has_lone_lf_) refuse_mixed_endings();
      has_lone_lf_ = from[at] == '\n' && !follows_cr && !in_quotes_;
      if (from[at] != '\n' || !follows_cr) *out++ = follows_cr_ ? '\n' : from[at];
    }
    input().consume(size);
    return static_cast<std::size_t>(out - into.data());
  }

  [[noreturn]] void refuse_mixed_endings() const {
    fail(kBadData,
         "{}: its first lines end in CR, and a later one in LF: if both end lines, convert it with tr '\\r' '\\n'",
         input().name());
  }

  const bool has_quotes_;
  bool in_quotes_ = false;
  bool follows_cr_ = false;
  /// One may end the file.
  bool has_lone_lf_ = false;
};

}  // namespace

bool needs_text_decoding(const Format& format, std::string_view start) {
  return wide_encoding_of(format, start) != nullptr || lines_end_in_cr(format, start);
}

std::unique_ptr<ByteSource> decode_text(TaskMemory& memory, std::unique_ptr<DecoderInput> input, const Format& format) {
  if (const char* const encoding = wide_encoding_of(format, input->unread())) {
    std::string name = input->name();
    auto converted = std::make_unique<WideTextDecoder>(memory, std::move(input), encoding);
    input = std::make_unique<DecoderInput>(memory, std::move(converted), std::move(name));
  }
  if (!lines_end_in_cr(format, input->unread())) return input;
  return std::make_unique<CrDecoder>(std::move(input), format.kind == Format::Kind::kCsv);
}

}  // namespace faro::detail
