// word_count INPUT OUTPUT: writes each word, a tab, and how often it occurs.
#include <faro/faro.hpp>

using Count = std::pair<std::string, long>;

int main(int argc, char** argv) {
  return faro::run(argc, argv, [](faro::Context& context, const std::vector<std::string>& args) {
    context.read_lines(args.at(0))
        .flat_map<Count>([](std::string_view line, auto& emit) {
          for (std::size_t start = 0, end = 0; start < line.size(); start = end + 1) {
            end = std::min(line.find(' ', start), line.size());
            if (end > start) emit(line.substr(start, end - start), 1);
          }
        })
        .reduce_by_key(std::plus<>{})
        .map([](const Count& count) { return count.first + '\t' + std::to_string(count.second); })
        .write_lines(args.at(1));
  });
}
