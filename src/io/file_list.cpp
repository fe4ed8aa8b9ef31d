#include "io/file_list.hpp"

#include <algorithm>

#include "base/errors.hpp"
#include "scheduler/broadcast.hpp"
#include "storage/frame_codec.hpp"

namespace faro::detail {
namespace {

/// A block ends once it passes this. With one more path of the greatest length, it still fits a frame.
constexpr std::size_t kFileBlockBytes = 16 * kKiB;
constexpr std::size_t kFileBlocksPerMessage = 32;

}  // namespace

void InputFile::refuse_changed() const {
  fail(kIo, "{} has changed since the job began, or is not the same file on every host", path);
}

void FileList::add(const InputFile& file) {
  open_block_.append_varint(file.path.size());
  open_block_.append(file.path);
  open_block_.append_bits(file.kind);
  open_block_.append_varint(file.stored_bytes);
  open_block_.append_bits(file.modified_ns);
  open_block_.append_bits(file.identity);
  ++size_;
  if (open_block_.size() >= kFileBlockBytes) end_block(true);
}

void FileList::end_block(bool compresses) {
  const std::string_view raw = open_block_.view();
  const std::string_view packed = compresses ? compress_frame(raw) : "";
  blocks_.push_back({size_, packed.empty() ? 0 : raw.size(), std::string(packed.empty() ? raw : packed)});
  charge_for(blocks_.back());
  open_block_.clear();
}

void FileList::share(Runtime& runtime) {
  // A short list is not worth starting zstd for.
  if (open_block_.size() != 0) end_block(false);
  broadcast(runtime, "the list of inputs", blocks_, kFileBlocksPerMessage);
  if (runtime.is_driver()) return;
  for (const Block& block : blocks_) charge_for(block);
  size_ = blocks_.empty() ? 0 : blocks_.back().end;
}

const InputFile& FileList::Cursor::at(std::size_t index) {
  if (index - first_ < files_.size()) return files_[index - first_];
  const Block& block = *std::ranges::upper_bound(list_.blocks_, index, {}, &Block::end);
  std::string raw(block.raw_bytes, '\0');
  if (!raw.empty()) decompress_frame(block.bytes, raw);
  files_.clear();
  for (ByteReader in(raw.empty() ? block.bytes : raw); !in.rest().empty();) {
    files_.push_back({std::string(in.take(in.take_varint())), in.take_bits<InputFile::Kind>(), in.take_varint(),
                      in.take_bits<std::int64_t>(), in.take_bits<std::uint64_t>()});
  }
  first_ = block.end - files_.size();
  return files_[index - first_];
}

}  // namespace faro::detail
