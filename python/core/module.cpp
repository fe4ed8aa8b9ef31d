// faro._core: the C++ Context and Table, with Arrow data as capsules. python/faro/_core.pyi has its signatures, and the
// modules beside that make them pleasant.
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/shared_ptr.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/variant.h>
#include <nanobind/stl/vector.h>

#include "cluster/launcher_task.hpp"
#include "core/context_state.hpp"
#include "faro/version.hpp"
#include "sql/session.hpp"
#include "table/arrow/arrow_result.hpp"
#include "table/arrow/arrow_source.hpp"
#include "table/arrow/map_batches.hpp"

namespace faro::python {
namespace {

using detail::ArrowResult;
using detail::ArrowTable;
using detail::Member;
using detail::TableAccess;
using Pairs = std::vector<std::pair<std::string, std::string>>;
using StatePtr = std::shared_ptr<ContextState>;

constexpr const char* kStreamCapsule = "arrow_array_stream";
constexpr const char* kSchemaCapsule = "arrow_schema";

class TableHandle {
 public:
  /// `make` is the body of ContextState::run().
  TableHandle(StatePtr state, const std::function<Table()>& make) : state_(std::move(state)) {
    state_->run([&] { table_ = std::make_unique<Table>(make()); });
  }
  TableHandle(TableHandle&&) = default;
  ~TableHandle() {
    if (table_) state_->retire(std::move(table_));
  }

  [[nodiscard]] const StatePtr& state() const { return state_; }
  [[nodiscard]] const Table& table() const { return *table_; }
  [[nodiscard]] const detail::Relation& relation() const { return TableAccess::state_of(*table_).relation; }

  [[nodiscard]] TableHandle then(const std::function<Table()>& make) const { return {state_, make}; }
  template <class Body>
  [[nodiscard]] auto run(const Body& body) const {
    decltype(body()) result{};
    state_->run([&] { result = body(); });
    return result;
  }

 private:
  StatePtr state_;
  std::unique_ptr<Table> table_;
};

/// Python's wrapper of a function of Table that gives another.
template <class... Arguments>
auto step(Table (Table::*function)(Arguments...) const) {
  return [function](const TableHandle& self, Arguments... arguments) {
    return self.then([&] { return (self.table().*function)(arguments...); });
  };
}

/// For paths and values, which need not be UTF-8.
std::string string_of(const nb::bytes& bytes) { return {bytes.c_str(), bytes.size()}; }

/// The stream may be another library's lazy one, which works without the GIL.
ArrowTable read_stream(nb::handle capsule) {
  auto& stream = in_capsule<detail::ArrowArrayStream>(capsule, kStreamCapsule);
  const nb::gil_scoped_release released;
  detail::Owned owned(stream);
  return ArrowTable::read(owned);
}

nb::capsule schema_capsule(std::vector<Member> columns) {
  return to_capsule(detail::ArrowField::of_table(std::move(columns)).to_schema(), kSchemaCapsule);
}

/// `function` takes a stream's capsule. It returns another, or else the text of its exception. `schema` is None, a
/// schema's capsule, or pairs of names and SQL types.
detail::ArrowMap make_map(ContextState& state, nb::object function, nb::handle schema, std::size_t batch_rows) {
  detail::ArrowMap map{.batch_rows = batch_rows};
  if (nb::isinstance<nb::capsule>(schema)) {
    map.columns = detail::ArrowField::of(in_capsule<detail::ArrowSchema>(schema, kSchemaCapsule)).columns();
  } else if (!schema.is_none()) {
    map.columns.emplace();
    for (const auto& [name, type] : nb::cast<Pairs>(schema)) map.columns->push_back({name, detail::parse_type(type)});
  }
  map.function = [&state, shared = share_with_threads(std::move(function))](
                     detail::Owned<detail::ArrowArrayStream> rows, const std::atomic<bool>& is_cancelled) {
    ArrowTable result;
    const auto call = [&] {
      const nb::object given = (*shared)(to_capsule(std::move(rows), kStreamCapsule));
      if (nb::isinstance<nb::str>(given)) throw Error(nb::cast<std::string>(given));
      result = read_stream(given);
    };
    state.call_back(call, is_cancelled);
    return result;
  };
  return map;
}

void bind_options(nb::module_& module) {
  nb::enum_<Format::Kind>(module, "InputFormat")
      .value("csv", Format::Kind::kCsv)
      .value("tsv", Format::Kind::kTable)
      .value("jsonl", Format::Kind::kJsonl);
  nb::enum_<TableFormat>(module, "OutputFormat")
      .value("csv", TableFormat::kCsv)
      .value("tsv", TableFormat::kTsv)
      .value("jsonl", TableFormat::kJsonl)
      .value("parquet", TableFormat::kParquet);
  nb::enum_<Compression>(module, "Compression")
      .value("none", Compression::kNone)
      .value("gzip", Compression::kGzip)
      .value("zstd", Compression::kZstd)
      .value("snappy", Compression::kSnappy);
  nb::enum_<JoinKind>(module, "JoinKind")
      .value("inner", JoinKind::kInner)
      .value("left", JoinKind::kLeft)
      .value("right", JoinKind::kRight)
      .value("full", JoinKind::kFull)
      .value("semi", JoinKind::kSemi)
      .value("anti", JoinKind::kAnti);
  nb::class_<ReadOptions>(module, "ReadOptions")
      .def(nb::init<>())
      .def_rw("format", &ReadOptions::kind)
      .def_rw("separator", &ReadOptions::separator)
      .def_rw("header", &ReadOptions::header)
      .def_rw("escape", &ReadOptions::escape)
      .def_rw("comments", &ReadOptions::comments)
      .def_rw("skip_lines", &ReadOptions::skip_lines)
      .def_rw("nulls", &ReadOptions::nulls)
      .def_rw("decimal_comma", &ReadOptions::has_decimal_comma)
      .def_rw("skip_bad", &ReadOptions::skips_bad_records)
      .def_rw("types", &ReadOptions::types);
  nb::class_<TableWriteOptions>(module, "WriteOptions")
      .def(nb::init<>())
      .def_rw("format", &TableWriteOptions::format)
      .def_rw("compression", &TableWriteOptions::compression)
      .def_rw("overwrite", &TableWriteOptions::overwrite)
      .def_rw("partition_by", &TableWriteOptions::partition_by)
      .def_rw("parts", &TableWriteOptions::parts)
      .def_rw("part_rows", &TableWriteOptions::part_rows)
      .def_rw("part_bytes", &TableWriteOptions::part_bytes);
}

void bind_steps(nb::class_<TableHandle>& table) {
  table.def("where", step(&Table::where))
      .def("select", step(&Table::select))
      .def("sort", step(&Table::sort))
      .def("limit", step(&Table::limit))
      .def("distinct", step(&Table::distinct))
      .def("shuffle", step(&Table::shuffle))
      .def("partition_by", step(&Table::partition_by))
      .def("cache", step(&Table::cache));
  table.def("aggregate", [](const TableHandle& self, const std::string& keys, const std::string& aggregates) {
    return self.then([&] { return self.table().group_by(keys).agg(aggregates); });
  });
  table.def("join", [](const TableHandle& self, const TableHandle& other, const std::string& on, JoinKind kind) {
    return self.then([&] { return self.table().join(other.table(), on, kind); });
  });
  table.def("dedup",
            [](const TableHandle& self, const std::string& text, double threshold, int ngram, const std::string& keep) {
              return self.then([&] { return self.table().dedup(text, {threshold, ngram, keep}); });
            });
  table.def("decontaminate", [](const TableHandle& self, const std::string& text, const TableHandle& references,
                                const std::string& reference_text, int ngram) {
    return self.then([&] { return self.table().decontaminate(text, references.table(), reference_text, ngram); });
  });
  const auto map_batches = [](const TableHandle& self, nb::object function, nb::handle schema, std::size_t rows) {
    const detail::ArrowMap map = make_map(*self.state(), std::move(function), schema, rows);
    return self.then([&] {
      return TableAccess::make(self.state()->context(),
                               detail::map_batches(self.state()->engine(), self.relation(), map));
    });
  };
  const auto map_groups = [](const TableHandle& self, nb::object function, nb::handle schema, const std::string& keys) {
    const detail::ArrowMap map = make_map(*self.state(), std::move(function), schema, 0);
    return self.then([&] {
      const auto [rows, values] = detail::with_values(TableAccess::state_of(self.table()), keys);
      return TableAccess::make(self.state()->context(), detail::map_groups(self.state()->engine(), rows, values, map));
    });
  };
  table.def("map_batches", map_batches, nb::arg(), nb::arg().none(), nb::arg());
  table.def("map_groups", map_groups, nb::arg(), nb::arg().none(), nb::arg());
}

void bind_actions(nb::class_<TableHandle>& table) {
  table.def("columns", [](const TableHandle& self) {
    nb::list columns;
    for (const ColumnInfo& column : self.table().schema())
      columns.append(nb::make_tuple(to_text(column.name), to_text(column.type)));
    return columns;
  });
  table.def("arrow_schema",
            [](const TableHandle& self) { return schema_capsule(detail::members_of(self.relation())); });
  table.def("explain", [](const TableHandle& self) { return to_text(self.table().explain()); });
  table.def("count", [](const TableHandle& self) { return self.run([&] { return self.table().count(); }); });
  table.def("preview", [](const TableHandle& self, std::size_t rows) {
    return to_text(self.run([&] { return self.table().preview(rows); }));
  });
  table.def("write", [](const TableHandle& self, const nb::bytes& path, const TableWriteOptions& options) {
    self.state()->run([&, name = string_of(path)] { self.table().write(name, options); });
  });
  table.def("result", [](const TableHandle& self, bool is_whole, bool is_in_memory) {
    return self.run([&] {
      return std::make_shared<ArrowResult>(self.state()->engine(), self.relation(),
                                           is_whole ? ArrowResult::Share::kAll : ArrowResult::Share::kOwn,
                                           is_in_memory ? ArrowResult::Medium::kMemory : ArrowResult::Medium::kScratch);
    });
  });
}

TableHandle run_sql(const StatePtr& state, const std::string& script, const nb::dict& tables,
                    const std::vector<std::pair<std::optional<nb::bytes>, std::string>>& parameters) {
  SqlOptions options;
  for (const auto [name, table] : tables) {
    auto& named = options.tables.emplace_back(nb::cast<std::string>(name), std::string());
    if (nb::isinstance<nb::bytes>(table)) {
      named.second = string_of(nb::borrow<nb::bytes>(table));
    } else {
      named.second = nb::cast<const TableHandle&>(table).table();
    }
  }
  for (const auto& [text, type] : parameters)
    options.parameters.emplace_back(text ? std::optional(string_of(*text)) : std::nullopt, type);
  return {state, [&] { return state->context().sql(script, options); }};
}

void bind_context(nb::module_& module) {
  const auto start = [](const Pairs& assignments, nb::handle capsule, nb::object on_progress) {
    using Transport = std::unique_ptr<detail::Transport>;
    Transport transport = capsule.is_none() ? nullptr : std::move(in_capsule<Transport>(capsule, kTransportCapsule));
    Settings settings;
    for (const auto& [name, value] : assignments) settings.set(name, value);
    return ContextState::make(settings, std::move(transport), std::move(on_progress));
  };
  module.def("start", start, nb::arg(), nb::arg().none(), nb::arg());
  nb::class_<ContextState> context(module, "Context");
  context.def_prop_ro("rank", [](const ContextState& self) { return self.context().rank(); })
      .def_prop_ro("size", [](const ContextState& self) { return self.context().size(); })
      .def("close", &ContextState::close, nb::arg().none())
      .def("cancel", &ContextState::cancel)
      .def("require_usable", &ContextState::require_usable)
      .def_prop_ro("is_interrupted", &ContextState::is_interrupted)
      .def("sql", run_sql);
  context.def("read", [](const StatePtr& self, const std::vector<nb::bytes>& paths, const ReadOptions& options) {
    std::vector<std::string> names;
    std::ranges::transform(paths, std::back_inserter(names), string_of);
    return TableHandle(self, [&] { return self->context().read_table(names, options); });
  });
  const auto from_arrow = [](const StatePtr& self, nb::handle stream, bool is_local) {
    const auto data = stream.is_none() ? nullptr : std::make_shared<const ArrowTable>(read_stream(stream));
    const auto make = is_local ? detail::local_arrow_rows : detail::replicated_arrow_rows;
    return TableHandle(self, [&] { return TableAccess::make(self->context(), make(self->engine(), data)); });
  };
  context.def("from_arrow", from_arrow, nb::arg().none(), nb::arg());
  context.def("new_seed", [](ContextState& self) { return self.engine().new_seed(); });
  context.def("metrics", [](ContextState& self) {
    Metrics metrics;
    self.run([&] { metrics = self.context().metrics(); });
    nb::dict counters;
    for (const detail::Counter& counter : detail::kCounters) counters[to_text(counter.name)] = metrics.*counter.member;
    return counters;
  });
  context.def("report", [](ContextState& self) {
    std::string page;
    self.run([&] { page = self.engine().report_page(); });
    return to_text(page);
  });
}

}  // namespace
}  // namespace faro::python

NB_MODULE(_core, module) {  // NOLINT(performance-unnecessary-value-param): the macro declares it
  using namespace faro::python;
  // A table holds its functions, and through their globals often itself.
  nb::set_leak_warnings(false);
  translate_errors();
  module.attr("VERSION") = faro::version();
  module.def("parse_size", faro::parse_size);
  module.def("has_peers", faro::detail::has_launched_peers);
  bind_options(module);
  nb::class_<ArrowResult>(module, "Result")
      .def_prop_ro("rows", &ArrowResult::rows)
      .def("stream", [](const ArrowResult& self) {
        return to_capsule(faro::detail::make_arrow_stream(self.columns(), self.open()), kStreamCapsule);
      });
  nb::class_<TableHandle> table(module, "Table");
  bind_steps(table);
  bind_actions(table);
  bind_context(module);
}
