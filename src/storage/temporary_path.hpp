#pragma once

#include <unistd.h>

#include <functional>
#include <string>
#include <string_view>

#include "storage/file_system.hpp"

namespace faro::detail {

/// A file or directory that must not outlive the run. It is removed by the destructor or, since a signal runs no
/// destructors, by remove_all_and_hold(). It need not exist yet.
class TemporaryPath {
 public:
  enum class Removal { kAlways, kIfEmpty, kNever };

  TemporaryPath(FileSystem& files, std::string path, Removal removal = Removal::kAlways);
  TemporaryPath(const TemporaryPath&) = delete;
  TemporaryPath& operator=(const TemporaryPath&) = delete;
  ~TemporaryPath();

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Only inside without_interruption().
  void set_removal(Removal removal) { removal_ = removal; }

  /// Whether this process has a TemporaryPath whose last component is `name`.
  [[nodiscard]] static bool is_in_use(std::string_view name);

  /// Runs a commit that a signal must not cut in two.
  static void without_interruption(const std::function<void()>& commit);

  /// For the thread that handles a fatal signal. Afterwards any other use of this class blocks for good.
  static void remove_all_and_hold();

 private:
  void remove() const;

  FileSystem& files_;
  std::string path_;
  Removal removal_;
  /// The child of a fork leaves it alone.
  const pid_t owner_ = getpid();
};

constexpr std::size_t kUniqueNameLength = 12;

/// Random hexadecimal digits.
[[nodiscard]] std::string unique_name();

}  // namespace faro::detail
