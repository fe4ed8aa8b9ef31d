// Runs plans. Each of these is an action, and so is collective.
#pragma once

#include "faro/detail/actions.hpp"
#include "table/operators/operator.hpp"
#include "table/relation.hpp"

namespace faro::detail {

[[nodiscard]] std::uint64_t count_rows(Engine& engine, const Plan& plan);
/// `usual` is the format where neither the options nor the name of the output give one.
void write_table(Engine& engine, const Relation& table, const std::string& path, const TableWriteOptions& options,
                 const std::optional<Format>& usual = {});
/// For a small result: the text of each cell, row by row, on every rank.
[[nodiscard]] std::vector<std::string> collect_texts(Engine& engine, const Plan& plan, std::string_view null_text);
[[nodiscard]] std::string preview_table(Engine& engine, const Relation& table, std::size_t rows);

/// The format that a name such as `a.csv.gz` stands for, if any.
[[nodiscard]] TableFormat table_format_of(const std::optional<Format>& named);

}  // namespace faro::detail
