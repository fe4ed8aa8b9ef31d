// The steps that turn a file's bytes into those of its records: decompression, and conversion of the text.
#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "base/sizes.hpp"
#include "formats/compression/file_type.hpp"
#include "memory/task_memory.hpp"
#include "storage/byte_source.hpp"

namespace faro::detail {

/// A source whose next bytes can be looked at before they are taken. It owns the step before it.
class DecoderInput final : public ByteSource {
 public:
  static constexpr std::size_t kBufferBytes = 128 * kKiB;

  /// Messages give `name`, and count bytes from `offset`.
  DecoderInput(TaskMemory& memory, std::unique_ptr<ByteSource> source, std::string name, std::uint64_t offset = 0);

  /// At least `least_bytes`, unless the source ends first.
  std::string_view unread(std::size_t least_bytes = 1);
  void consume(std::size_t bytes);
  std::size_t read(std::span<char> into) override;

  [[nodiscard]] const std::string& name() const { return name_; }
  [[noreturn]] void refuse(std::string_view format, std::string_view fault) const;

 private:
  std::size_t read_source(std::span<char> into);

  std::unique_ptr<ByteSource> source_;
  std::string name_;
  Buffer buffer_;
  std::string_view unread_;
  std::uint64_t offset_;
  bool ended_ = false;
};

/// A step. Input that is damaged or cut short throws an Error that names the file and the byte.
class Decoder : public ByteSource {
 public:
  std::size_t read(std::span<char> into) final;

 protected:
  explicit Decoder(std::unique_ptr<DecoderInput> input) : input_(std::move(input)) {}

  [[nodiscard]] DecoderInput& input() const { return *input_; }

 private:
  virtual bool at_end() = 0;
  virtual std::size_t decode_some(std::span<char> into) = 0;

  std::unique_ptr<DecoderInput> input_;
};

/// Reads every member. If the input `ends_file` and is BGZF, it must end with BGZF's empty block.
[[nodiscard]] std::unique_ptr<ByteSource> make_gzip_decoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input,
                                                            bool ends_file);

/// Reads every frame or stream of zstd, xz, bzip2 or lz4.
[[nodiscard]] std::unique_ptr<ByteSource> make_frame_decoder(TaskMemory& memory, std::unique_ptr<DecoderInput> input,
                                                             InputCodec codec);

}  // namespace faro::detail
