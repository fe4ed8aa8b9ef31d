#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>

#include "formats/byte_spool.hpp"
#include "formats/input_plan.hpp"

namespace faro::detail {

/// Reads one input's bytes at any offset, whether it is a plain file or was decoded to scratch.
class InputReader {
 public:
  /// Reading past `likely_end` works, but is not prepared for. Throws Error if the file is not as it was planned.
  InputReader(const TaskResources& task, const InputPlan& plan, std::size_t file, std::uint64_t likely_end);

  [[nodiscard]] const InputFile& file() const { return file_; }

  /// Fills `into`, which must end inside the file.
  void read_at(std::uint64_t offset, std::span<char> into);

  /// The offset of the first `byte` in `range`, or the range's end. `buffer` is overwritten.
  [[nodiscard]] std::uint64_t find(char byte, ByteRange range, std::span<char> buffer);
  [[nodiscard]] std::uint64_t count(char byte, ByteRange range, std::span<char> buffer);

  /// Throws Error if a plain file's size or time has changed.
  void check_unchanged();

 private:
  [[noreturn]] void refuse_changed() const;

  const TaskResources& task_;
  const InputFile& file_;
  std::unique_ptr<File> plain_;
  std::optional<ByteSpoolReader> spooled_;
};

}  // namespace faro::detail
