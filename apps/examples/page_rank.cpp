// page_rank EDGES OUTPUT: each line of EDGES is two page numbers, FROM and TO. Writes each page and its rank, highest
// first. The ranks add up to 1.
#include <faro/faro.hpp>
#include <sstream>

using Page = std::int64_t;
using Link = std::pair<Page, Page>;
using Score = std::pair<Page, double>;

constexpr double kDamping = 0.85;
constexpr int kIterations = 30;

void parse_link(const std::string& line, faro::Emit<Link>& emit) {
  if (line.empty() || line.starts_with('#')) return;
  Link link;
  if (!(std::istringstream(line) >> link.first >> link.second)) throw std::runtime_error("not an edge: " + line);
  emit(link);
}

int main(int argc, char** argv) {
  return faro::run(argc, argv, [](faro::Context& context, const std::vector<std::string>& args) {
    // Partitioned once, so that the joins of the loop need not shuffle the links again.
    const auto links = context.read_lines(args.at(0)).flat_map<Link>(parse_link).partition_by(faro::HashPartitioner{});
    const auto degrees = links.map_values([](Page) { return 1.0; }).reduce_by_key(std::plus<>{});
    const auto pages = links.keys().concat(links.values()).distinct().map([](Page page) { return Score(page, 0); });
    const auto page_count = static_cast<double>(pages.count());

    auto ranks = pages.map_values([=](double) { return 1 / page_count; });
    for (int iteration = 0; iteration < kIterations; ++iteration) {
      const auto shares = ranks.join(degrees).map_values([](const auto& row) { return row.first / row.second; });
      const auto received = links.join(shares).values().concat(pages).reduce_by_key(std::plus<>{});
      // What was not passed along a link is spread over all pages.
      const double rest = 1 - kDamping * received.values().reduce(std::plus<>{}).value_or(0);
      ranks = received.map_values([=](double sum) { return kDamping * sum + rest / page_count; });
    }

    ranks.sort_by([](const Score& score) { return std::pair(faro::descending(score.second), score.first); })
        .map([](const Score& score) { return std::to_string(score.first) + '\t' + std::to_string(score.second); })
        .write_lines(args.at(1));
  });
}
