#pragma once

#include <functional>
#include <utility>

#include "storage/file_system.hpp"

namespace faro::test {

/// The real file system, but a hook runs before each file is opened. It may throw, or damage the file.
class HookedFileSystem final : public detail::FileSystem {
 public:
  /// Called from any thread.
  using Hook = std::function<void(const std::string& path, Mode mode)>;

  explicit HookedFileSystem(Hook before_open) : before_open_(std::move(before_open)) {}

  std::unique_ptr<detail::File> open(const std::string& path, Mode mode) override {
    before_open_(path, mode);
    return real_.open(path, mode);
  }

  detail::FileStatus status(const std::string& path) override { return real_.status(path); }
  bool is_own(const std::string& path) override { return real_.is_own(path); }
  std::vector<std::string> list(const std::string& directory) override { return real_.list(directory); }
  void make_directory(const std::string& path, unsigned mode) override { real_.make_directory(path, mode); }
  void set_permissions(const std::string& path, unsigned mode) override { real_.set_permissions(path, mode); }
  void rename(const std::string& from, const std::string& to) override { real_.rename(from, to); }
  void remove_all(const std::string& path) noexcept override { real_.remove_all(path); }
  void remove_if_empty(const std::string& directory) noexcept override { real_.remove_if_empty(directory); }
  std::string follow_links(const std::string& path) override { return real_.follow_links(path); }
  std::uint64_t free_bytes(const std::string& directory) override { return real_.free_bytes(directory); }

 private:
  Hook before_open_;
  FileSystem& real_ = detail::posix_file_system();
};

}  // namespace faro::test
