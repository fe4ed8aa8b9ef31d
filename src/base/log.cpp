#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "base/terminal.hpp"

namespace faro::detail {
namespace {

/// A message is one line, unless it ends with a place in a query: a line that quotes the query, and one with a mark.
std::string printable_lines(std::string_view message) {
  const std::size_t mark = message.rfind('\n');
  const std::size_t quote = message.substr(0, mark).rfind('\n');
  const bool has_place = quote != std::string_view::npos && message.substr(quote).starts_with("\nline ") &&
                         message.ends_with('^') && message.find_first_not_of(' ', mark + 1) == message.size() - 1;
  if (!has_place) return printable(message);
  return fmt::format("{}\n{}{}", printable(message.substr(0, quote)),
                     printable(message.substr(quote + 1, mark - quote - 1)), message.substr(mark));
}

}  // namespace

Log::Log(int rank, LogLevel level)
    : level_(level),
      logger_(std::make_shared<spdlog::logger>("faro", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  const std::string_view time = level <= LogLevel::kInfo ? " %H:%M:%S.%e" : "";
  logger_->set_pattern(fmt::format("faro[rank {}]{} %l: %v", rank, time));
  logger_->set_level(spdlog::level::debug);
}

void Log::write_line(LogLevel level, std::string_view message) const {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  without_status_line([&] { logger_->log(kLevels.at(static_cast<std::size_t>(level)), printable_lines(message)); });
}

std::string printable(std::string_view text) {
  std::string shown;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (byte < ' ' || byte == 0x7F) {
      shown += fmt::format("\\x{:02x}", byte);
    } else {
      shown += letter;
    }
  }
  return shown;
}

}  // namespace faro::detail
