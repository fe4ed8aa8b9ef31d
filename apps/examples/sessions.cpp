// sessions CLICKS OUTPUT: each line of CLICKS is a user and a time in seconds, in any order. Writes the user, start,
// end and clicks of each session. The shuffle sorts each user's times, so no user's clicks need fit in memory.
#include <faro/faro.hpp>
#include <sstream>

using Click = std::pair<std::string, std::int64_t>;

constexpr std::int64_t kLongestPauseSeconds = 30 * 60;

Click parse_click(const std::string& line) {
  Click click;
  if (!(std::istringstream(line) >> click.first >> click.second)) throw std::runtime_error("not a click: " + line);
  return click;
}

void emit_sessions(const std::string& user, faro::Values<std::int64_t>& times, faro::Emit<std::string>& emit) {
  for (auto time = times.begin(); time != times.end();) {
    const std::int64_t start = *time;
    std::int64_t end = start;
    std::int64_t clicks = 0;
    for (; time != times.end() && *time - end <= kLongestPauseSeconds; ++time, ++clicks) end = *time;
    emit(user + '\t' + std::to_string(start) + '\t' + std::to_string(end) + '\t' + std::to_string(clicks));
  }
}

int main(int argc, char** argv) {
  return faro::run(argc, argv, [](faro::Context& context, const std::vector<std::string>& args) {
    context.read_lines(args.at(0))
        .map(parse_click)
        .group_by_key()
        .sorted()
        .flat_map_groups<std::string>(emit_sessions)
        .write_lines(args.at(1));
  });
}
