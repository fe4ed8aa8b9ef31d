#pragma once

#include <filesystem>
#include <list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "io/directory_lock.hpp"
#include "io/output_target.hpp"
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
    /// As WriteOptions::extension. Old parts that have it are replaced, like those of faro's own formats.
    std::string extension = {};
  };

  /// Throws Error if another run is writing to `path`, or it has content that may not be replaced.
  DirectoryTarget(FileSystem& files, std::string path, const Options& options);

  [[nodiscard]] static bool is_committed(FileSystem& files, const std::string& path);
  /// Whether `name` is that of a part, with any ending.
  [[nodiscard]] static bool is_part(const std::string& name);
  /// Whether `path` is that of a part of `directory`. Both are canonical.
  [[nodiscard]] static bool is_part_in(const std::filesystem::path& directory, const std::filesystem::path& path);
  /// The paths of the parts in a directory, and in its COLUMN=VALUE directories, in order.
  [[nodiscard]] static std::vector<std::string> parts_in(FileSystem& files, const std::string& path);
  /// For each entry named `_*` of a directory that is to be read. Throws Error if the entry shows that the parts are
  /// half replaced, or that the directory has nothing but another run's unfinished output.
  static void require_finished(FileSystem& files, const std::string& directory, std::string_view entry_name,
                               bool has_visible_entries);
  /// For a job that will write to `path`. While the result lives, what other runs have staged there counts as this
  /// process's own for require_finished(), so the job can read a directory that holds its output.
  [[nodiscard]] static std::list<TemporaryPath> adopt_staging_names(FileSystem& files, const std::string& path);
  /// Puts the old parts back, if the dead run that made `staging_path` was cut short in its commit.
  static void undo_commit(FileSystem& files, const std::string& path, const std::string& staging_path);

  [[nodiscard]] const std::string& staging_path() const { return staging_->path(); }
  [[nodiscard]] bool has_content() const { return has_content_; }
  /// If so, new parts must be staged as private files. The commit gives them the access of the old ones.
  [[nodiscard]] bool replaces_parts() const { return old_access_.has_value(); }

  /// Moves the `staged` files into place as parts, then writes `_SUCCESS`. Of what was there, only the parts and
  /// `_SUCCESS` are replaced, and they are put back if this fails. If it `syncs`, the parts must be synced already.
  /// In a partitioned result, each name is followed by a `/` and the directory that its part goes to.
  void commit(const std::vector<std::string>& staged, std::string_view suffix, bool syncs,
              const BeforeCommit& before = nullptr);

 private:
  /// From a path in the staging directory, to one that is relative to the output.
  struct Move {
    std::string from;
    std::string to;
  };

  void create_if_missing();
  void take_over_from_dead_runs();
  /// Also notes the access of the old parts.
  void check_content();
  void check_old_entry(const std::string& directory, const std::string& name, std::optional<FileAccess>& common);
  [[nodiscard]] std::vector<Move> name_parts(const std::vector<std::string>& staged, std::string_view suffix) const;
  /// Puts the parts into their directories, inside the staging directory. Returns the moves of the topmost.
  [[nodiscard]] std::vector<Move> build_tree(const std::vector<Move>& parts, bool syncs);
  void swap_parts(const std::vector<Move>& moves, bool syncs);

  FileSystem& files_;
  const std::string path_;
  const Options options_;
  bool has_content_ = false;
  /// What all the old parts allow.
  std::optional<FileAccess> old_access_;
  std::optional<TemporaryPath> created_;
  std::optional<TemporaryPath> staging_;
  std::optional<DirectoryLock> lock_;
};

}  // namespace faro::detail
