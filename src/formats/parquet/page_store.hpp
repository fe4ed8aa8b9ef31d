#pragma once

#include "formats/parquet/page_codecs.hpp"
#include "sort/task_resources.hpp"

namespace faro::detail::parquet {

/// Keeps the pages that the columns of a row group are reading. They are in memory while a part of the task's share has
/// room. Any other is decompressed to scratch, and read from there through windows. For one task.
class PageStore {
 public:
  /// Memory that counts against the store's part of the share. It must not outlive the store.
  using Held = std::shared_ptr<Buffer>;

  /// A page's bytes, decompressed.
  struct Page {
    Extent bytes;
    Held memory = nullptr;
  };

  /// `leaves` are read side by side.
  PageStore(const TaskResources& task, std::size_t leaves);

  /// Checks the page's checksum, if it has one. Throws BadFile.
  [[nodiscard]] Page load(const PageHeader& header, PageCodec codec, Extent stored);
  /// Null if there is no room.
  [[nodiscard]] Held try_hold(std::uint64_t bytes);

  [[nodiscard]] const TaskResources& task() const { return task_; }
  [[nodiscard]] Windows windows() const { return windows_; }
  [[nodiscard]] SpillFile& spill() { return spill_; }

 private:
  void for_each_piece(Extent bytes, const std::function<void(std::string_view)>& visit) const;

  const TaskResources& task_;
  const std::size_t largest_bytes_;
  std::size_t room_bytes_;
  const Windows windows_;
  /// The page that is being decompressed.
  GrowingBytes stored_;
  SpillFile spill_;
  PageDecompressor decompressor_;
};

}  // namespace faro::detail::parquet
