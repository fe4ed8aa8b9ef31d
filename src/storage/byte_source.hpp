#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include "storage/file_system.hpp"

namespace faro::detail {

/// Bytes that are read once, in order.
class ByteSource {
 public:
  virtual ~ByteSource() = default;
  /// Fills `into`, unless the source ends first, and returns what it read.
  [[nodiscard]] virtual std::size_t read(std::span<char> into) = 0;
  /// Takes the next `size` bytes without a copy, if they lie together in padded memory, and is otherwise empty. They
  /// last until the next call.
  [[nodiscard]] virtual std::string_view borrow(std::size_t /*size*/) { return {}; }
};

/// A range of a file. Small reads come from a buffer, so that tiny frames do not cost two system calls each.
class FileRange final : public ByteSource {
 public:
  static constexpr std::size_t kReadAheadBytes = 4096;

  FileRange(std::shared_ptr<File> file, std::uint64_t offset, std::uint64_t size_bytes)
      : file_(std::move(file)), offset_(offset), end_(offset + size_bytes) {}

  std::size_t read(std::span<char> into) override;

 private:
  std::size_t read_file(std::span<char> into);

  std::shared_ptr<File> file_;
  std::uint64_t offset_;
  std::uint64_t end_;
  std::string ahead_;
  std::size_t ahead_used_ = 0;
};

}  // namespace faro::detail
