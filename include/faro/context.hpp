#pragma once

#include <mpi.h>

#include <cstdint>
#include <functional>
#include <initializer_list>
#include <optional>
#include <string>
#include <type_traits>
#include <utility>
#include <vector>

#include "faro/dataset.hpp"
#include "faro/format.hpp"
#include "faro/metrics.hpp"
#include "faro/record.hpp"
#include "faro/settings.hpp"
#include "faro/table.hpp"

namespace faro {

class Context;

namespace detail {
[[nodiscard]] Engine& engine_of(const Context& context);
struct TableAccess;
}  // namespace detail

/// One or more inputs: files, directories, FIFOs, or `-` for standard input. gzip, zstd, xz, bzip2 and lz4 are decoded.
class Paths {
 public:
  // NOLINTBEGIN(google-explicit-constructor): a caller passes whichever of these is at hand
  /// Any kind of string, or a `std::filesystem::path`.
  template <class Path>
  requires std::is_constructible_v<std::string, const Path&> Paths(const Path& path) : paths_{{std::string(path)}} {}
  Paths(std::vector<std::string> paths) : paths_{std::move(paths)} {}
  Paths(std::initializer_list<std::string> paths) : paths_{paths} {}
  // NOLINTEND(google-explicit-constructor)

  /// The paths in a file, each ended by a NUL. Only rank 0 reads it, and there may be millions.
  [[nodiscard]] static Paths listed_in(std::string list) {
    Paths paths(std::vector<std::string>{});
    paths.paths_.list = std::move(list);
    return paths;
  }

 private:
  friend class Context;
  friend struct detail::TableAccess;

  detail::InputPaths paths_;
};

/// A set of ranks that run jobs together. Several can live side by side.
///
/// It never initialises, finalises or aborts MPI, and installs no signal handler. The thread that calls an action
/// makes every MPI call, so MPI_THREAD_FUNNELED is enough. Its datasets may outlive it, but their actions then throw.
class Context {
 public:
  /// Collective over `communicator`, which is duplicated. The `memory` setting caps what faro itself allocates.
  explicit Context(MPI_Comm communicator, const Settings& settings = {});
  /// One rank, without MPI.
  explicit Context(const Settings& settings = {});
  /// Made by faro.
  explicit Context(detail::EnginePtr engine) : engine_(std::move(engine)) {}
  Context(const Context&) = delete;
  Context& operator=(const Context&) = delete;
  /// Collective. Removes scratch, and writes the metrics file unless the last action failed. If a rank comes here
  /// early, as when it throws outside an action, the actions of the others fail.
  ~Context();

  [[nodiscard]] int rank() const;
  [[nodiscard]] int size() const;

  /// Every line, without its newline. The files are first looked at by the first action. They are text, as
  /// `Format::require_text` describes it; `read_records` with `Format::lines()` takes any bytes.
  [[nodiscard]] Dataset<std::string> read_lines(Paths paths) const {
    return make(detail::read_lines(std::move(paths.paths_)));
  }

  [[nodiscard]] Dataset<Record> read_records(Paths paths, const Format& format) const {
    return make(detail::read_records(std::move(paths.paths_), format));
  }

  /// An action. `Format::named_by` of the paths, where a directory goes by its first file. Throws Error if they differ.
  [[nodiscard]] std::optional<Format> format_named_by(const Paths& paths) const {
    return detail::format_named_by(*engine_, paths.paths_);
  }

  /// What `Dataset<T>::write_objects` wrote. A file of any other type is refused.
  template <class T>
  [[nodiscard]] Dataset<T> read_objects(Paths paths) const {  // NOLINT(performance-unnecessary-value-param): moved
    return make(detail::decode_values<T>(detail::read_objects(std::move(paths.paths_), detail::type_tag<T>())));
  }

  /// The numbers from 0 up to, but not including, `count`.
  [[nodiscard]] Dataset<std::int64_t> range(std::int64_t count) const { return make(detail::range(count)); }

  /// Every rank's `records`, in rank order.
  template <class T>
  [[nodiscard]] Dataset<T> from_local(std::vector<T> records) const {
    static_assert(!detail::borrows<T>(),
                  "from_local keeps its records, so they cannot hold a view or a raw pointer: use an owning type");
    return make(detail::ProducerPtr<T>(new detail::LocalSource<T>(std::move(records))));
  }

  /// An action, since it reads the files to find their columns and types. A path may be a glob.
  [[nodiscard]] Table read_table(const Paths& paths, const ReadOptions& options = {}) const;

  /// Runs the statements of `script`, and returns the last that has a result, which is lazy. It is an action, as
  /// read_table() is. docs/sql.md gives the language.
  [[nodiscard]] Table sql(const std::string& script, const SqlOptions& options = {}) const;
  /// The same, for a script that has any number of results. `take_result` is given each in turn.
  void sql(const std::string& script, const SqlOptions& options,
           const std::function<void(const Table&)>& take_result) const;

  /// Totals over all ranks, as of the last action that succeeded.
  [[nodiscard]] Metrics metrics() const;

  /// From any thread of any one rank: makes the running action, if there is one, fail on all ranks.
  void cancel();

  /// On rank 0, `callback` is called as each task finishes, on the thread that called the action.
  void on_progress(std::function<void(const Progress&)> callback);

 private:
  friend detail::Engine& detail::engine_of(const Context& context);
  friend struct detail::TableAccess;

  template <class T>
  [[nodiscard]] Dataset<T> make(detail::ProducerPtr<T> node) const {
    return detail::DatasetAccess::make(engine_, std::move(node));
  }

  detail::EnginePtr engine_;
};

}  // namespace faro
