#include "base/log.hpp"

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_sinks.h>

#include <array>

#include "base/terminal.hpp"

namespace faro::detail {

Log::Log(int rank, LogLevel level)
    : level_(level),
      logger_(std::make_shared<spdlog::logger>("faro", std::make_shared<spdlog::sinks::stderr_sink_mt>())) {
  const std::string_view time = level <= LogLevel::kInfo ? " %H:%M:%S.%e" : "";
  logger_->set_pattern(fmt::format("faro[rank {}]{} %l: %v", rank, time));
  logger_->set_level(spdlog::level::debug);
}

void Log::write_line(LogLevel level, std::string_view message) const {
  constexpr std::array kLevels = {spdlog::level::debug, spdlog::level::info, spdlog::level::warn, spdlog::level::err};
  without_status_line([&] { logger_->log(kLevels.at(static_cast<std::size_t>(level)), printable(message)); });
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
