#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/stage.hpp"
#include "storage/journal.hpp"
#include "storage/path_list.hpp"

namespace faro::detail {

/// The driver's hold on a checkpoint's directory. For its loop thread.
///
/// A run that goes on from a checkpoint runs the same program from its start. It is given the earlier run's plan in
/// place of its own, and that run's reports in place of the tasks. Entries are matched by their name, and by how often
/// the run has used that name so far.
class Checkpoint {
 public:
  /// Makes the directory if need be, and locks it. Throws Error if another run has it, or it holds something else.
  Checkpoint(FileSystem& files, std::string directory);

  /// For require_same(): the inodes and change times of the inputs.
  static constexpr std::string_view kInputIdentity = "identity of an input";

  [[nodiscard]] static std::string journal_path(const std::string& directory);

  /// Throws Error if the job would take the checkpoint for part of its input.
  void require_not_own(const std::string& input) const;
  /// Throws Error, which says what has changed, if an earlier run had other `facts`.
  void require_same(std::string_view what, const std::vector<std::string>& facts);
  /// The same, for the name of the next action.
  void require_action(std::string_view name);
  /// False if the saved work is of another `checkpoint.revision`.
  [[nodiscard]] bool keeps_revision(int revision);
  /// A value of the plan: an earlier run's, or else the one that `make` gives.
  [[nodiscard]] std::string fix(std::string_view what, const std::function<std::string()>& make);

  /// A new key for note() and take().
  [[nodiscard]] std::string next_key(std::string_view what);
  void note(const std::string& key, std::string_view value) { journal_->append(key, value); }
  /// What an earlier run noted. It is given only once.
  [[nodiscard]] std::optional<std::string> take(const std::string& key);

  void save_task(std::string_view stage, const TaskReport& report);
  /// The report's output and metrics.
  [[nodiscard]] std::optional<TaskReport> take_task(std::string_view stage, int partition);

  /// Makes a later run start afresh, for when what is kept no longer fits together.
  void spoil();

  /// Drops what earlier runs saved, for a run that leaves out some of their steps, and so numbers the rest differently.
  void forget_saved_work();
  /// Drops the facts named kInputIdentity, for a job whose own renames have changed them.
  void forget_input_identities();

  /// Notes a path that a job has named as an input, before it reads or lists it.
  void watch_input(const std::string& path);
  [[nodiscard]] const PathList& inputs() const { return inputs_; }
  /// The sum of version_of() over the files of inputs(), as they were when they were noted.
  [[nodiscard]] std::uint64_t inputs_version() const { return inputs_version_; }
  /// For when the job itself has changed them.
  void set_inputs_version(std::uint64_t version) { inputs_version_ = version; }

  /// The bytes that io/receipts.hpp keeps here. They outlast clear(), and are replaced in one step. Empty for none.
  [[nodiscard]] std::string read_receipts();
  void write_receipts(std::string_view bytes);

  /// Empties the directory, once the job has succeeded and no rank uses it.
  void clear();

 private:
  [[nodiscard]] std::string path_of(std::string_view name) const;
  void claim_directory();
  void make_saved_work_private();
  void remove_files(const char* pattern);

  FileSystem& files_;
  const std::string directory_;
  std::unique_ptr<File> lock_;
  Journal::Entries saved_;
  std::optional<Journal> journal_;
  std::map<std::string, int, std::less<>> uses_;
  PathList inputs_;
  std::uint64_t inputs_version_ = 0;
};

}  // namespace faro::detail
