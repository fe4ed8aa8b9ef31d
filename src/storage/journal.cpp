#include "storage/journal.hpp"

#include <array>

#include "base/checksum.hpp"
#include "base/errors.hpp"
#include "faro/detail/bytes.hpp"

namespace faro::detail {
namespace {

constexpr std::string_view kMagic = "FAROCKP";
constexpr char kVersion = 1;

/// Stored as it lies in memory, before the key and the value.
struct EntryHeader {
  std::uint32_t key_bytes = 0;
  std::uint32_t value_bytes = 0;
  std::uint64_t checksum = 0;
};

std::uint64_t checksum_of(std::string_view key, std::string_view value) { return checksum(key.size(), key, value); }

}  // namespace

Journal::Entries Journal::read(FileSystem& files, const std::string& path) {
  const std::unique_ptr<File> file = files.open(path, FileSystem::Mode::kRead);
  std::uint64_t unread = file->status().size_bytes;
  const auto take = [&](std::uint64_t size) {
    std::string bytes(std::min(size, unread), '\0');
    bytes.resize(file->read(bytes));
    unread -= bytes.size();
    return bytes;
  };

  const std::string head = take(kMagic.size() + 1);
  if (head.size() <= kMagic.size() || !head.starts_with(kMagic))
    fail(kBadData, "{} is not the journal of a checkpoint", path);
  if (head.back() != kVersion) {
    fail(kBadData, "{} is of version {} of the checkpoint format, which this faro does not read", path,
         int{head.back()});
  }

  Entries entries;
  for (std::string bytes; (bytes = take(sizeof(EntryHeader))).size() == sizeof(EntryHeader);) {
    const auto header = load<EntryHeader>(bytes.data());
    if (std::uint64_t{header.key_bytes} + header.value_bytes > unread) break;
    std::string key = take(header.key_bytes);
    std::string value = take(header.value_bytes);
    if (checksum_of(key, value) != header.checksum) break;
    entries.insert_or_assign(std::move(key), std::move(value));
  }
  return entries;
}

Journal::Journal(FileSystem& files, const std::string& path, const Entries& entries) {
  const std::string staged = path + ".new";
  files.remove_all(staged);
  file_ = files.open(staged, FileSystem::Mode::kCreatePrivate);
  file_->write_all(std::string(kMagic) + kVersion);
  for (const auto& [key, value] : entries) append(key, value);
  file_->sync();
  files.rename(staged, path);
}

void Journal::append(std::string_view key, std::string_view value) {
  const EntryHeader header{static_cast<std::uint32_t>(key.size()), static_cast<std::uint32_t>(value.size()),
                           checksum_of(key, value)};
  file_->write(std::array{std::string_view(reinterpret_cast<const char*>(&header), sizeof header), key, value});
}

}  // namespace faro::detail
