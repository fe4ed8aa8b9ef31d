// Standard error, which the log and the progress display share. Any thread may call these.
#pragma once

#include <cstddef>
#include <functional>
#include <string_view>

namespace faro::detail {

/// Whether standard error is a terminal that can redraw a line.
[[nodiscard]] bool has_status_line();
[[nodiscard]] std::size_t terminal_columns();
/// False while the shell has this process in the background, and the terminal belongs to another.
[[nodiscard]] bool is_in_foreground();

/// Replaces the terminal's last line. Empty `text` erases it.
void show_status_line(std::string_view text);
/// Erases the status line, and keeps it away while `write` writes whole lines.
void without_status_line(const std::function<void()>& write);
void write_error_line(std::string_view text);

[[nodiscard]] bool is_input_typed();
/// Whether standard output is the session's own terminal. mpirun gives a rank another, wherever its own output goes.
[[nodiscard]] bool is_output_seen();
/// Whether standard output may end up in the same place as standard error. A pipe may: `less` or mpirun could be
/// passing it on to the terminal.
[[nodiscard]] bool may_output_meet_errors();

}  // namespace faro::detail
