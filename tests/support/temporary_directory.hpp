#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace faro::test {

/// A directory that lasts as long as this object.
class TemporaryDirectory {
 public:
  TemporaryDirectory();
  TemporaryDirectory(const TemporaryDirectory&) = delete;
  TemporaryDirectory& operator=(const TemporaryDirectory&) = delete;
  ~TemporaryDirectory();

  [[nodiscard]] const std::string& path() const { return path_; }
  [[nodiscard]] std::string path(std::string_view name) const { return path_ + '/' + std::string(name); }

  /// Makes the file and its directories, and returns its path.
  std::string write(std::string_view name, std::string_view bytes) const;
  /// A file's bytes, or those of a directory's parts in order.
  [[nodiscard]] std::string read(std::string_view name) const;
  /// The relative paths of all files below it, in order.
  [[nodiscard]] std::vector<std::string> files() const;

 private:
  std::string path_;
};

}  // namespace faro::test
