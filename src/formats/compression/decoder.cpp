#include "formats/compression/decoder.hpp"

#include <isa-l/igzip_lib.h>
#include <zstd.h>

#include <algorithm>
#include <new>
#include <utility>

#include "base/errors.hpp"
#include "base/sizes.hpp"
#include "formats/compression/compressed_frames.hpp"

namespace faro::detail {
namespace {

/// A file's bytes, a buffer at a time.
class Input {
 public:
  Input(TaskMemory& memory, ByteSource& source, std::string name, std::uint64_t offset)
      : source_(source), name_(std::move(name)), buffer_(memory.allocate(128 * kKiB)), offset_(offset) {}

  /// Empty only at the end.
  std::string_view unread() {
    if (unread_.empty() && !ended_) {
      unread_ = {buffer_.data(), source_.read(buffer_.as<char>())};
      // A terminal would wait for a second end of file.
      ended_ = unread_.size() < buffer_.size();
    }
    return unread_;
  }

  void consume(std::size_t bytes) {
    unread_.remove_prefix(bytes);
    offset_ += bytes;
  }

  [[nodiscard]] const std::string& name() const { return name_; }

  [[noreturn]] void refuse(std::string_view format, std::string_view fault) const {
    fail(kBadData, "{}: the {} data is {} at byte {}", name_, format, fault, offset_);
  }

 private:
  ByteSource& source_;
  std::string name_;
  Buffer buffer_;
  std::string_view unread_;
  std::uint64_t offset_;
  bool ended_ = false;
};

class Decoder : public ByteSource {
 public:
  std::size_t read(std::span<char> into) final {
    std::size_t done = 0;
    while (done < into.size() && !at_end()) done += decode_some(into.subspan(done));
    return done;
  }

 private:
  virtual bool at_end() = 0;
  virtual std::size_t decode_some(std::span<char> into) = 0;
};

class PlainDecoder final : public Decoder {
 public:
  explicit PlainDecoder(Input input) : input_(std::move(input)) {}

 private:
  bool at_end() override { return input_.unread().empty(); }

  std::size_t decode_some(std::span<char> into) override {
    const std::size_t copied = input_.unread().copy(into.data(), into.size());
    input_.consume(copied);
    return copied;
  }

  Input input_;
};

/// ISA-L inflates text about twice as fast as zlib, and unlike libdeflate it takes a stream.
class GzipDecoder final : public Decoder {
 public:
  GzipDecoder(TaskMemory& memory, Input input)
      : input_(std::move(input)),
        storage_(memory.allocate(sizeof(inflate_state))),
        state_(*new (storage_.data()) inflate_state) {}

 private:
  bool at_end() override {
    if (in_member_) return false;
    // Tapes and some archivers pad the last member with zeros.
    while (input_.unread().starts_with('\0')) input_.consume(1);
    return input_.unread().empty();
  }

  std::size_t decode_some(std::span<char> into) override {
    if (!in_member_) start_member();
    const std::string_view unread = input_.unread();
    // The library only reads through this pointer.
    state_.next_in = reinterpret_cast<std::uint8_t*>(const_cast<char*>(unread.data()));
    state_.avail_in = static_cast<std::uint32_t>(unread.size());
    state_.next_out = reinterpret_cast<std::uint8_t*>(into.data());
    state_.avail_out = static_cast<std::uint32_t>(into.size());
    const int result = isal_inflate(&state_);
    input_.consume(unread.size() - state_.avail_in);
    if (result != ISAL_DECOMP_OK) {
      input_.refuse("gzip", result == ISAL_INCORRECT_CHECKSUM ? "damaged (its checksum differs)" : "damaged");
    }
    in_member_ = state_.block_state != ISAL_BLOCK_FINISH;
    if (in_member_ && unread.empty() && state_.avail_out == into.size()) input_.refuse("gzip", "cut short");
    return into.size() - state_.avail_out;
  }

  /// RFC 1952, 2.3. ISA-L 2.30 loses its place in a header that spans two buffers, so it is given what follows.
  void start_member() {
    enum Flag : unsigned { kHeaderCrc = 2, kExtra = 4, kName = 8, kComment = 16, kReserved = 0xE0 };
    for (const unsigned magic : {0x1FU, 0x8BU, 0x08U}) {
      if (take_byte() != magic) input_.refuse("gzip", "damaged (no member starts here)");
    }
    const unsigned flags = take_byte();
    if ((flags & kReserved) != 0) input_.refuse("gzip", "damaged (it has unknown flags)");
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
    if (input_.unread().empty()) input_.refuse("gzip", "cut short");
    const auto byte = static_cast<unsigned char>(input_.unread().front());
    input_.consume(1);
    return byte;
  }

  void skip(unsigned bytes) {
    for (; bytes != 0; --bytes) take_byte();
  }

  Input input_;
  Buffer storage_;
  inflate_state& state_;
  bool in_member_ = false;
};

class ZstdDecoder final : public Decoder {
 public:
  ZstdDecoder(TaskMemory& memory, Input input)
      : memory_(memory), input_(std::move(input)), context_(ZSTD_createDCtx(), ZSTD_freeDCtx) {
    if (!context_) throw std::bad_alloc();
    // The pool decides which windows fit, not zstd's default limit.
    ZSTD_DCtx_setParameter(context_.get(), ZSTD_d_windowLogMax, ZSTD_dParam_getBounds(ZSTD_d_windowLogMax).upperBound);
  }

 private:
  bool at_end() override { return !in_frame_ && input_.unread().empty(); }

  std::size_t decode_some(std::span<char> into) override {
    const std::string_view unread = input_.unread();
    ZSTD_inBuffer in{unread.data(), unread.size(), 0};
    ZSTD_outBuffer out{into.data(), into.size(), 0};
    const std::size_t result = ZSTD_decompressStream(context_.get(), &out, &in);
    input_.consume(in.pos);
    if (ZSTD_isError(result) != 0) input_.refuse("zstd", fmt::format("damaged ({})", ZSTD_getErrorName(result)));
    in_frame_ = result != 0;
    if (in_frame_ && in.pos == 0 && out.pos == 0) input_.refuse("zstd", "cut short");
    charge_window();
    return out.pos;
  }

  /// zstd allocates a frame's window at its header, but one call touches little of it, so this is soon enough.
  void charge_window() {
    const std::size_t bytes = ZSTD_sizeof_DCtx(context_.get());
    if (bytes <= window_bytes_) return;
    try {
      window_ = {};
      window_ = memory_.reserve(bytes);
    } catch (const Error& error) {
      fail(kOutOfMemory, "{}: its zstd window does not fit in memory: {}", input_.name(), error.what());
    }
    window_bytes_ = bytes;
  }

  TaskMemory& memory_;
  Input input_;
  Buffer window_;
  std::size_t window_bytes_ = 0;
  std::unique_ptr<ZSTD_DCtx, decltype(&ZSTD_freeDCtx)> context_;
  bool in_frame_ = false;
};

}  // namespace

std::unique_ptr<ByteSource> open_decoded(TaskMemory& memory, ByteSource& source, std::string name,
                                         std::uint64_t offset) {
  Input input(memory, source, std::move(name), offset);
  if (is_gzip(input.unread())) return std::make_unique<GzipDecoder>(memory, std::move(input));
  if (is_zstd(input.unread())) return std::make_unique<ZstdDecoder>(memory, std::move(input));
  return std::make_unique<PlainDecoder>(std::move(input));
}

}  // namespace faro::detail
