#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>
#include <functional>
#include <utility>

#include "storage/file_system.hpp"

namespace faro::test {

/// The real file system, but hooks run before its operations, on any thread. They may throw, or damage a file.
class HookedFileSystem final : public detail::FileSystem {
 public:
  using Hook = std::function<void(const std::string& path, Mode mode)>;
  /// For every operation that can fail, an open file's too.
  using Watch = std::function<void(std::string_view operation, const std::string& path)>;

  explicit HookedFileSystem(Hook before_open, Watch before_any = nullptr)
      : before_open_(std::move(before_open)), before_any_(std::move(before_any)) {}

  /// From now on nothing is removed, as after a kill.
  void stop_removing() { removes_ = false; }
  /// As on a file system that has no extended attributes.
  void refuse_attributes() { has_attributes_ = false; }
  /// As on an NFS client that has looked for `name` in vain: it is missing until `directory` is refreshed.
  void hide_until_refreshed(const std::string& directory, const std::string& name) {
    stale_directory_ = directory;
    hidden_path_ = directory + '/' + name;
    is_stale_ = true;
  }
  /// Changes only what is reported.
  void limit_free_bytes(std::uint64_t bytes) { most_free_bytes_ = bytes; }

  std::unique_ptr<detail::File> open(const std::string& path, Mode mode) override {
    if (before_open_) before_open_(path, mode);
    return std::make_unique<File>(*this, path, real("open", path).open(path, mode));
  }

  detail::FileStatus status(const std::string& path) override {
    if (is_stale_ && path.starts_with(hidden_path_)) return {};
    return real("status", path).status(path);
  }
  void refresh(const std::string& path) noexcept override {
    if (path == stale_directory_) is_stale_ = false;
  }
  bool is_own(const std::string& path) override { return real_.is_own(path); }
  void for_each_name(const std::string& path, const std::function<void(std::string_view)>& visit) override {
    real("list", path).for_each_name(path, visit);
  }
  void make_directory(const std::string& path, unsigned mode) override {
    real("mkdir", path).make_directory(path, mode);
  }
  detail::FileAccess access(const std::string& path) override { return real("access", path).access(path); }
  void set_access(const std::string& path, const detail::FileAccess& access) override {
    real("chmod", path).set_access(path, access);
  }
  void touch(const std::string& path) override { real("touch", path).touch(path); }
  std::string attribute(const std::string& path, const char* name) override {
    return real("getxattr", path).attribute(path, name);
  }
  bool set_attribute(const std::string& path, const char* name, std::string_view value) override {
    return has_attributes_ && real("setxattr", path).set_attribute(path, name, value);
  }
  std::string obstacle_to_replacing(const std::string& path) override {
    return real("status", path).obstacle_to_replacing(path);
  }
  void rename(const std::string& from, const std::string& to) override { real("rename", to).rename(from, to); }
  std::string follow_links(const std::string& path) override { return real("readlink", path).follow_links(path); }

  std::uint64_t free_bytes(const std::string& path) override {
    return std::min(real("statvfs", path).free_bytes(path), most_free_bytes_);
  }

  void remove_all(const std::string& path) noexcept override {
    if (removes_) real_.remove_all(path);
  }

  void remove_if_empty(const std::string& path) noexcept override {
    if (removes_) real_.remove_if_empty(path);
  }

 private:
  class File final : public detail::File {
   public:
    File(HookedFileSystem& files, std::string path, std::unique_ptr<detail::File> real)
        : files_(files), path_(std::move(path)), real_(std::move(real)) {}

    std::size_t read(std::span<char> into) override { return real("read").read(into); }
    std::size_t read_at(std::uint64_t at, std::span<char> into) override { return real("read").read_at(at, into); }
    void write(std::span<const std::string_view> pieces) override { real("write").write(pieces); }
    detail::FileStatus status() override { return real("status").status(); }
    void sync() override { real("sync").sync(); }
    bool try_lock() override { return real("lock").try_lock(); }
    void close() override { real("close").close(); }

   private:
    detail::File& real(std::string_view operation) {
      files_.real(operation, path_);
      return *real_;
    }

    HookedFileSystem& files_;
    std::string path_;
    std::unique_ptr<detail::File> real_;
  };

  FileSystem& real(std::string_view operation, const std::string& path) {
    if (before_any_) before_any_(operation, path);
    return real_;
  }

  Hook before_open_;
  Watch before_any_;
  std::atomic<bool> removes_ = true;
  bool has_attributes_ = true;
  std::atomic<bool> is_stale_ = false;
  std::string stale_directory_;
  std::string hidden_path_;
  std::uint64_t most_free_bytes_ = UINT64_MAX;
  FileSystem& real_ = detail::posix_file_system();
};

}  // namespace faro::test
