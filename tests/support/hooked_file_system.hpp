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
  /// Changes only what is reported.
  void limit_free_bytes(std::uint64_t bytes) { most_free_bytes_ = bytes; }

  std::unique_ptr<detail::File> open(const std::string& path, Mode mode) override {
    if (before_open_) before_open_(path, mode);
    return std::make_unique<File>(*this, path, real("open", path).open(path, mode));
  }

  detail::FileStatus status(const std::string& path) override { return real("status", path).status(path); }
  bool is_own(const std::string& path) override { return real_.is_own(path); }
  void for_each_name(const std::string& path, const std::function<void(std::string_view)>& visit) override {
    real("list", path).for_each_name(path, visit);
  }
  void make_directory(const std::string& path, unsigned mode) override {
    real("mkdir", path).make_directory(path, mode);
  }
  void set_permissions(const std::string& path, unsigned mode) override {
    real("chmod", path).set_permissions(path, mode);
  }
  void rename(const std::string& from, const std::string& to) override { real("rename", to).rename(from, to); }
  void truncate(const std::string& path, std::uint64_t size) override { real("truncate", path).truncate(path, size); }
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
  std::uint64_t most_free_bytes_ = UINT64_MAX;
  FileSystem& real_ = detail::posix_file_system();
};

}  // namespace faro::test
