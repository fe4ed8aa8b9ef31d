#pragma once

#include <functional>
#include <string>

#include "storage/file_system.hpp"

namespace faro::detail {

/// The paths that a job has named as inputs. There may be millions, so each is stored as what it adds to the start
/// that it shares with the one before.
class PathList {
 public:
  using Visit = std::function<void(const std::string& path, const FileStatus& status)>;

  void add(const std::string& path);

  /// Gives each path, and all that a job would find below it, with a directory before its entries.
  void walk(FileSystem& files, const Visit& visit) const;
  /// The same for one path.
  static void walk(FileSystem& files, const std::string& path, const Visit& visit);

  template <class Archive>
  void serialize(Archive& archive, unsigned) {
    archive& bytes_& last_;
  }

 private:
  /// For each path: a byte with the size of the shared start, the rest, and a NUL.
  std::string bytes_;
  std::string last_;
};

/// Changes with a file's path, size, time or attributes. A sum of these stands for a set of files.
[[nodiscard]] std::uint64_t version_of(const std::string& path, const FileStatus& status);

}  // namespace faro::detail
