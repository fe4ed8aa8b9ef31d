#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "io/byte_spool.hpp"
#include "io/input_plan.hpp"

namespace faro::detail {

/// Reads one input after another, at any offset, whether it is a plain file or was decoded to scratch. It decodes
/// the files of whole-file splits itself, and starts one again to go back in it.
class InputReader {
 public:
  InputReader(const TaskResources& task, const InputPlan& plan) : task_(task), plan_(plan), files_(plan.files()) {}

  /// Reading past `likely_end`, which may lie in later files, works but is not prepared for. This and close() throw
  /// Error if a plain file is not as it was listed.
  void open(std::size_t file, std::uint64_t likely_end);
  void close();

  [[nodiscard]] bool is_open() const { return file_ != nullptr; }
  [[nodiscard]] const InputFile& file() const { return *file_; }
  /// Once it is decoded. For a file that is decoded here, it is too large until a read has met the end.
  [[nodiscard]] std::uint64_t size_bytes() const { return size_bytes_; }

  /// Fills `into`, which must end within size_bytes(). Returns how much of it the file had.
  std::size_t read_at(std::uint64_t offset, std::span<char> into);

  /// The offset of the first `byte` in `range`, or the range's end. `buffer` is overwritten.
  [[nodiscard]] std::uint64_t find(char byte, ByteRange range, std::span<char> buffer);
  /// The offset after the last `byte` in `range`, or the range's start.
  [[nodiscard]] std::uint64_t find_after_last(char byte, ByteRange range, std::span<char> buffer);
  [[nodiscard]] std::uint64_t count(char byte, ByteRange range, std::span<char> buffer);

 private:
  [[nodiscard]] std::string_view decoded_at(std::uint64_t offset);
  [[nodiscard]] std::size_t decode_at(std::uint64_t offset, std::span<char> into);

  const TaskResources& task_;
  const InputPlan& plan_;
  FileList::Cursor files_;
  const InputFile* file_ = nullptr;
  std::uint64_t size_bytes_ = 0;
  std::uint64_t decoded_offset_ = 0;
  std::unique_ptr<File> plain_;
  /// For a file that is decoded here: its number, and the decoder with how much it has given.
  std::size_t file_index_ = 0;
  std::unique_ptr<ByteSource> decoder_;
  std::uint64_t decoder_offset_ = 0;
  /// It stays open from one file to the next, since small files share a map. Offsets are those of DecodedInputs.
  std::optional<ByteSpoolReader> map_;
  ByteRange map_range_;
  std::uint64_t likely_end_ = 0;
};

}  // namespace faro::detail
