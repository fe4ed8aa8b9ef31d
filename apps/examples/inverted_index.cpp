// inverted_index INPUT OUTPUT: each line of INPUT is a document's name and then its words. Writes each word and the
// documents that have it, both in order.
#include <faro/faro.hpp>
#include <sstream>

using Posting = std::pair<std::string, std::string>;

int main(int argc, char** argv) {
  return faro::run(argc, argv, [](faro::Context& context, const std::vector<std::string>& args) {
    context.read_lines(args.at(0))
        .flat_map<Posting>([](const std::string& line, auto& emit) {
          std::istringstream words(line);
          std::string document;
          words >> document;
          for (std::string word; words >> word;) emit(word, document);
        })
        .distinct()
        .group_by_key()
        .sorted()
        .map_groups([](std::string entry, auto& documents) {
          for (const std::string& document : documents) entry += ' ' + document;
          return entry;
        })
        .sort_by(std::identity{})
        .write_lines(args.at(1));
  });
}
