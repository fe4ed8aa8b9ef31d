// kmer_count K READS OUTPUT: each line of READS is DNA, or a name that starts with `>`. Writes each run of K bases
// and how often it occurs, commonest first. A run is packed into an integer, two bits a base.
#include <faro/faro.hpp>

using Count = std::pair<std::uint64_t, std::uint64_t>;

constexpr std::string_view kBases = "ACGT";

void emit_kmers(std::string_view read, int length, faro::Emit<Count>& emit) {
  const std::uint64_t mask = ~std::uint64_t{0} >> (64 - 2 * length);
  std::uint64_t kmer = 0;
  int known = 0;
  for (const char letter : read) {
    const std::size_t base = kBases.find(letter);
    known = base == std::string_view::npos ? 0 : known + 1;
    kmer = (kmer << 2 | (base & 3)) & mask;
    if (known >= length) emit(kmer, 1);
  }
}

std::string spell(std::uint64_t kmer, int length) {
  std::string bases;
  while (length-- > 0) bases += kBases[kmer >> 2 * length & 3];
  return bases;
}

int main(int argc, char** argv) {
  return faro::run(argc, argv, [](faro::Context& context, const std::vector<std::string>& args) {
    const int length = std::stoi(args.at(0));
    if (length < 1 || length > 32) throw std::runtime_error("K must be from 1 to 32");
    context.read_lines(args.at(1))
        .filter([](std::string_view line) { return !line.starts_with('>'); })
        .flat_map<Count>([=](std::string_view read, auto& emit) { emit_kmers(read, length, emit); })
        .reduce_by_key(std::plus<>{})
        .sort_by([](const Count& count) { return std::pair(faro::descending(count.second), count.first); })
        .map([=](const Count& count) { return spell(count.first, length) + '\t' + std::to_string(count.second); })
        .write_lines(args.at(2));
  });
}
