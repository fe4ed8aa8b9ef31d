#pragma once

#include <cstddef>
#include <memory>
#include <string_view>

#include "faro/options.hpp"
#include "memory/task_memory.hpp"

namespace faro::detail {

/// Compresses each piece of an output on its own, so that tasks can write the pieces of one file, and read them, side
/// by side.
class Encoder {
 public:
  virtual ~Encoder() = default;

  /// The most that encode() takes.
  [[nodiscard]] virtual std::size_t piece_bytes() const = 0;
  /// Whole gzip members or zstd frames. They last until the next call, and are padded if `piece` is.
  [[nodiscard]] virtual std::string_view encode(std::string_view piece) = 0;
};

[[nodiscard]] std::unique_ptr<Encoder> make_encoder(TaskMemory& memory, Compression compression);

/// What ends a file: an empty member or frame, which BGZF requires and which makes an empty file valid.
[[nodiscard]] std::string_view end_of_file(Compression compression);

/// ".gz", ".zst" or nothing.
[[nodiscard]] std::string_view suffix_of(Compression compression);
[[nodiscard]] Compression compression_named_by(std::string_view path);

}  // namespace faro::detail
