#include <isa-l/igzip_lib.h>

#include <new>
#include <utility>

#include "base/errors.hpp"
#include "formats/compression/decoder.hpp"

namespace faro::detail {
namespace {

/// ISA-L inflates text about twice as fast as zlib, and unlike libdeflate it takes a stream.
class GzipDecoder final : public Decoder {
 public:
  GzipDecoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input, bool ends_file)
      : Decoder(std::move(input)),
        ends_file_(ends_file),
        storage_(memory.allocate(sizeof(inflate_state))),
        state_(*new (storage_.data()) inflate_state) {}

 private:
  bool at_end() override {
    if (in_member_) return false;
    // Tapes and some archivers pad the last member with zeros.
    while (input().unread().starts_with('\0')) input().consume(1);
    if (!input().unread().empty()) return false;
    // Each block is whole gzip, so only the empty one at the end shows that none is missing.
    if (ends_file_ && is_bgzf_block_ && state_.total_out != 0) {
      fail(kBadData,
           "{}: the BGZF data is cut short, since it lacks its end block. If the file is whole, pipe it through gzip "
           "-dc",
           input().name());
    }
    return true;
  }

  std::size_t decode_some(std::span<char> into) override {
    if (!in_member_) start_member();
    const std::string_view unread = input().unread();
    // The library only reads through this pointer.
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(unread.data()));
    state_.avail_in = static_cast<std::uint32_t>(unread.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = static_cast<std::uint32_t>(into.size());
    const int result = isal_inflate(&state_);
    input().consume(unread.size() - state_.avail_in);
    if (result != ISAL_DECOMP_OK) {
      input().refuse("gzip", result == ISAL_INCORRECT_CHECKSUM ? "damaged (its checksum differs)" : "damaged");
    }
    in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
    if (in_member_ && unread.empty() && state_.avail_out == into.size()) input().refuse("gzip", "cut short");
    return into.size() - state_.avail_out;
  }

  /// RFC 1952, 2.3. ISA-L 2.30 loses its place in a header that spans two buffers, so it is given what follows.
  void start_member() {
    enum Flag : unsigned { kHeaderCrc = 2, kExtra = 4, kName = 8, kComment = 16, kReserved = 0xE0 };
    is_bgzf_block_ = is_bgzf(input().unread(kMagicBytes));
    for (const unsigned magic : {0x1FU, 0x8BU, 0x08U}) {
      if (take_byte() != magic) input().refuse("gzip", "damaged (no member starts here)");
    }
    const unsigned flags = take_byte();
    if ((flags & kReserved) != 0) input().refuse("gzip", "damaged (it has unknown flags)");
    skip(6);
    if ((flags & kExtra) != 0) {
      const unsigned low = take_byte();
      skip(low | take_byte() << 8U);
    }
    for (const Flag text : {kName, kComment}) {
      while ((flags & text) != 0 && take_byte() != 0) {
      }
    }
    if ((flags & kHeaderCrc) != 0) skip(2);
    isal_inflate_init(&state_);
    state_.crc_flag = ISAL_GZIP_NO_HDR_VER;
  }

  unsigned take_byte() {
    if (input().unread().empty()) input().refuse("gzip", "cut short");
    const auto byte = static_cast<unsigned char>(input().unread().front());
    input().consume(1);
    return byte;
  }

  void skip(unsigned bytes) {
    for (; bytes != 0; --bytes) take_byte();
  }

  const bool ends_file_;
  Buffer storage_;
  inflate_state& state_;
  bool in_member_ = false;
  /// Of the latest member.
  bool is_bgzf_block_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> make_gzip_decoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input, bool ends_file) {
  return std::make_unique<GzipDecoder>(memory, std::move(input), ends_file);
}

}  // namespace faro::detail
