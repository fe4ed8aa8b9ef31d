#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>

#include "storage/file_system.hpp"

namespace faro::detail {

/// A file of keys and values that only grows, and survives a kill at any instant: it is read up to the first entry that
/// is not whole. docs/formats.md gives the layout. For one thread.
class Journal {
 public:
  using Entries = std::map<std::string, std::string, std::less<>>;

  /// Of two entries with one key, the later counts. Throws Error for a file of another kind or version.
  [[nodiscard]] static Entries read(FileSystem& files, const std::string& path);

  /// Replaces the file at `path`, in one step, by one that has `entries`. It is staged as `path` with `.new` added.
  Journal(FileSystem& files, const std::string& path, const Entries& entries);

  void append(std::string_view key, std::string_view value);

 private:
  std::unique_ptr<File> file_;
};

}  // namespace faro::detail
