#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "storage/file_system.hpp"
#include "storage/temporary_path.hpp"

namespace faro::detail {

/// A directory of parts. Tasks on any rank write into a staging directory inside it. For the driver.
///
/// A commit takes many renames. If a kill cuts it short, the next run that writes there puts the old parts back.
class DirectoryTarget {
 public:
  struct Options {
    bool overwrite = false;
    /// Leaves the staged parts for a later run, if this one does not commit.
    bool keeps_staging = false;
    /// Such a run's staging_path(), whose parts this one takes over. May be empty.
    std::string earlier_staging = {};
    /// Touches nothing that other runs have left.
    bool is_dry = false;
  };

  DirectoryTarget(FileSystem& files, std::string path, const Options& options);

  [[nodiscard]] static bool is_committed(FileSystem& files, const std::string& path);
  /// For each entry named `_*` of a directory that is to be read. Throws Error if the entry shows that the parts are
  /// half replaced, or that the directory has nothing but another run's unfinished output.
  static void require_finished(FileSystem& files, const std::string& directory, std::string_view entry_name,
                               bool has_visible_entries);
  [[nodiscard]] const std::string& staging_path() const { return staging_path_; }
  [[nodiscard]] bool has_content() const { return has_content_; }

  /// Moves the `staged` files into place as parts, then writes `_SUCCESS`. Of what was there, only the parts and
  /// `_SUCCESS` are replaced, and they are put back if this fails. If it `syncs`, the parts must be synced already.
  void commit(const std::vector<std::string>& staged, std::string_view suffix, bool syncs);

 private:
  /// `_SUCCESS`, if it is there, and then the parts.
  [[nodiscard]] std::vector<std::string> result_files() const;
  void check_content();
  void undo_commit(const std::string& staging_path);
  void swap_parts(const std::vector<std::string>& staged, std::string_view suffix, bool syncs);

  FileSystem& files_;
  std::string path_;
  const bool overwrite_;
  std::string staging_path_;
  bool has_content_ = false;
  std::optional<TemporaryPath> created_;
  std::optional<TemporaryPath> staging_;
};

}  // namespace faro::detail
