#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <vector>

#include "faro/detail/bytes.hpp"
#include "memory/memory_pool.hpp"
#include "storage/file_system.hpp"

namespace faro::detail {

class Runtime;

struct ByteRange {
  std::uint64_t begin = 0;
  std::uint64_t end = 0;

  [[nodiscard]] std::uint64_t size() const { return end - begin; }
};

/// One input, as the driver listed it.
struct InputFile {
  enum class Kind : std::uint8_t {
    kPlain,    ///< Any rank reads any range of it.
    kFramed,   ///< BGZF or zstd. Any rank decodes any run of its frames.
    kEncoded,  ///< Compressed, or text that must be converted. Any one rank decodes it, from start to end.
    kStream,   ///< Only the driver can read it, and only once.
  };

  std::string path;
  Kind kind = Kind::kPlain;
  std::uint64_t stored_bytes = 0;
  std::int64_t modified_ns = 0;
  /// From identity_of().
  std::uint64_t identity = 0;

  /// For messages.
  [[nodiscard]] std::string name() const { return path == FileSystem::kStandardStream ? "standard input" : path; }
  [[noreturn]] void refuse_changed() const;

  /// Differs between two files of one size and time, and after any change to one. It holds on one host only.
  [[nodiscard]] static std::uint64_t identity_of(const FileStatus& status) {
    return mix(status.inode, static_cast<std::uint64_t>(status.changed_ns));
  }
};

/// A job's inputs, in order. Every rank holds the list, which may have millions of paths, so it is kept in compressed
/// blocks and charged to the pool. Once it is shared, any thread may read it through a Cursor.
class FileList {
 public:
  /// Holds one block decoded, so files that are near each other are cheap to reach. For one thread.
  class Cursor {
   public:
    explicit Cursor(const FileList& list) : list_(list) {}
    /// It lasts until the next call.
    [[nodiscard]] const InputFile& at(std::size_t index);

   private:
    const FileList& list_;
    std::size_t first_ = 0;
    std::vector<InputFile> files_;
  };

  explicit FileList(MemoryPool& pool) : memory_(pool, "the list of input files") {}

  /// On the driver. Throws Error if the cap has no room for it.
  void add(const InputFile& file);
  /// Collective. Ends the adding, and gives every rank the driver's files.
  void share(Runtime& runtime);

  [[nodiscard]] std::size_t size() const { return size_; }

  /// Calls `visit(index, file)` for each file.
  template <class Visit>
  void for_each(const Visit& visit) const {
    Cursor cursor(*this);
    for (std::size_t index = 0; index < size_; ++index) visit(index, cursor.at(index));
  }

 private:
  struct Block {
    /// The number of the file after its last.
    std::size_t end = 0;
    /// Zero unless `bytes` are compressed.
    std::size_t raw_bytes = 0;
    std::string bytes;

    template <class Archive>
    void serialize(Archive& archive, unsigned) {
      archive& end& raw_bytes& bytes;
    }
  };

  void end_block(bool compresses);
  void charge_for(const Block& block) { memory_.resize(memory_.size() + 2 * sizeof block + block.bytes.size()); }

  MemoryPool::SetAside memory_;
  std::vector<Block> blocks_;
  StringWriter open_block_;
  std::size_t size_ = 0;
};

}  // namespace faro::detail
