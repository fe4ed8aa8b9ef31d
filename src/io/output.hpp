#pragma once

#include <memory>
#include <optional>
#include <string>

#include "io/directory_target.hpp"
#include "io/output_source.hpp"
#include "io/output_target.hpp"
#include "io/receipts.hpp"

namespace faro::detail {

/// On the driver, for a job that reads its input before its write begins. Refuses a bad target, and gives back the
/// parts that a killed run was replacing. The result, if any, keeps other runs out, and must go before the write.
[[nodiscard]] std::shared_ptr<DirectoryTarget> reserve_output(Runtime& runtime, const std::string& path,
                                                              const WriteOptions& options);

/// Writes a result. The calls are collective, inside one action.
///
/// A directory's parts are written in parallel. One file is written by the driver alone, in order, since several
/// writers are unsafe on NFS; a partition that is early waits in scratch. Either way the tasks compress.
class Output {
 public:
  /// Claims the target, so that a bad one is refused before the work. A path that ends in `/`, or is a directory,
  /// gets parts; `-` is standard output.
  Output(Runtime& runtime, Receipts& receipts, std::string path, WriteOptions options);

  /// Whether an earlier run of the job has replaced its input by this output. Nothing more may then be done for it.
  [[nodiscard]] bool has_replaced_input() const { return receipts_.earlier() == Receipts::Earlier::kCommittedInPlace; }

  /// Refuses now what would be refused after the work, for a result that is known to have so many bytes.
  void expect_bytes(std::uint64_t size_bytes);

  /// The names of parts end in `extension`, and then in their compression's.
  void write_and_commit(const OutputSource& source, const std::string& extension);

 private:
  /// What the driver tells the others.
  struct Claim {
    /// Empty for one file.
    std::string staging_path;
    bool syncs = false;
    bool replaces_parts = false;
    /// The output's name in a checkpoint, if there is one.
    std::string saved_as;
    /// By the run that this one goes on from.
    bool is_committed = false;

    template <class Archive>
    void serialize(Archive& archive, unsigned) {
      archive& staging_path& syncs& replaces_parts& saved_as& is_committed;
    }
  };

  [[nodiscard]] Claim claim();
  void commit(const OutputSource& source, const std::function<void(const BeforeCommit&)>& commit_target);

  Runtime& runtime_;
  Receipts& receipts_;
  const std::string path_;
  const WriteOptions options_;
  Claim claim_;
  /// Never kByName.
  Compression compression_;

  // On the driver.
  std::optional<DirectoryTarget> directory_;
  std::optional<FileTarget> file_;
};

}  // namespace faro::detail
