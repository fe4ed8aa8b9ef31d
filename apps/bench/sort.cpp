// bench_sort RECORDS_PER_RANK ROUNDS: sorts the same structs with faro and with a sample sort, by turns. Prints the
// median seconds of each, and fails unless both are right.
#include <mpi.h>

#include <algorithm>
#include <array>
#include <faro/faro.hpp>
#include <iostream>
#include <numeric>
#include <random>

namespace {

struct Body {
  std::uint64_t key;
  std::array<std::uint64_t, 3> payload;
};
static_assert(sizeof(Body) == 32);

using Bodies = std::vector<Body>;

constexpr std::size_t kSamplesPerRank = 64;

Bodies random_bodies(std::size_t count, int rank) {
  std::mt19937_64 random(static_cast<std::uint64_t>(rank));
  Bodies bodies(count);
  for (Body& body : bodies) body = {random(), {random(), random(), random()}};
  return bodies;
}

/// Where each rank's run starts, and last of all the end.
std::vector<int> offsets_of(const std::vector<int>& counts) {
  std::vector<int> offsets(counts.size() + 1);
  std::partial_sum(counts.begin(), counts.end(), offsets.begin() + 1);
  return offsets;
}

/// Sorting by regular sampling: one std::sort, one exchange, and merges of the runs that arrive.
Bodies sample_sort(Bodies mine, std::size_t ranks) {
  const auto by_key = [](const Body& left, const Body& right) { return left.key < right.key; };
  std::sort(mine.begin(), mine.end(), by_key);

  std::vector<std::uint64_t> own_samples(kSamplesPerRank);
  for (std::size_t index = 0; std::uint64_t & key : own_samples)
    key = mine[index++ * mine.size() / kSamplesPerRank].key;
  std::vector<std::uint64_t> samples(kSamplesPerRank * ranks);
  MPI_Allgather(own_samples.data(), kSamplesPerRank, MPI_UINT64_T, samples.data(), kSamplesPerRank, MPI_UINT64_T,
                MPI_COMM_WORLD);
  std::sort(samples.begin(), samples.end());

  std::vector<int> sent(ranks);
  auto start = mine.begin();
  for (std::size_t rank = 0; rank < ranks; ++rank) {
    const auto end = rank + 1 == ranks
                         ? mine.end()
                         : std::lower_bound(start, mine.end(), Body{samples[(rank + 1) * kSamplesPerRank], {}}, by_key);
    sent[rank] = static_cast<int>(end - std::exchange(start, end));
  }
  std::vector<int> received(ranks);
  MPI_Alltoall(sent.data(), 1, MPI_INT, received.data(), 1, MPI_INT, MPI_COMM_WORLD);

  const std::vector<int> runs = offsets_of(received);
  Bodies sorted(static_cast<std::size_t>(runs.back()));
  MPI_Datatype body_type = MPI_DATATYPE_NULL;
  MPI_Type_contiguous(sizeof(Body), MPI_BYTE, &body_type);
  MPI_Type_commit(&body_type);
  MPI_Alltoallv(mine.data(), sent.data(), offsets_of(sent).data(), body_type, sorted.data(), received.data(),
                runs.data(), body_type, MPI_COMM_WORLD);
  MPI_Type_free(&body_type);

  const auto run = [&](std::size_t rank) { return sorted.begin() + runs[std::min(rank, ranks)]; };
  for (std::size_t width = 1; width < ranks; width *= 2) {
    for (std::size_t rank = 0; rank + width < ranks; rank += 2 * width) {
      std::inplace_merge(run(rank), run(rank + width), run(rank + 2 * width), by_key);
    }
  }
  return sorted;
}

/// Of every rank's bodies, in whatever order.
std::uint64_t digest(const Bodies& bodies) {
  std::uint64_t sum = 0;
  for (const Body& body : bodies) sum += (body.key ^ body.payload[0]) * (body.payload[1] | 1) + body.payload[2];
  MPI_Allreduce(MPI_IN_PLACE, &sum, 1, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD);
  return sum;
}

bool is_in_order(const Bodies& bodies, int rank) {
  const std::uint64_t last = bodies.empty() ? 0 : bodies.back().key;
  std::uint64_t before = 0;
  int ranks = 0;
  MPI_Comm_size(MPI_COMM_WORLD, &ranks);
  std::vector<std::uint64_t> lasts(static_cast<std::size_t>(ranks));
  MPI_Allgather(&last, 1, MPI_UINT64_T, lasts.data(), 1, MPI_UINT64_T, MPI_COMM_WORLD);
  if (rank != 0) before = *std::max_element(lasts.begin(), lasts.begin() + rank);
  return std::ranges::is_sorted(bodies, {}, &Body::key) && (bodies.empty() || before <= bodies.front().key);
}

/// The seconds until every rank has its share.
double time_sort(const Bodies& input, int rank, const std::function<Bodies(Bodies)>& sort) {
  Bodies copy = input;
  MPI_Barrier(MPI_COMM_WORLD);
  const double start = MPI_Wtime();
  const Bodies sorted = sort(std::move(copy));
  MPI_Barrier(MPI_COMM_WORLD);
  const double seconds = MPI_Wtime() - start;
  if (digest(sorted) != digest(input) || !is_in_order(sorted, rank)) {
    std::cerr << "bench_sort: a result is wrong\n";
    MPI_Abort(MPI_COMM_WORLD, 1);
  }
  return seconds;
}

double median(std::vector<double> numbers) {
  std::sort(numbers.begin(), numbers.end());
  return numbers.at(numbers.size() / 2);
}

void compare(std::size_t records, int rounds) {
  faro::Context context(MPI_COMM_WORLD, faro::Settings{}.set("threads", "1"));
  const Bodies input = random_bodies(records, context.rank());
  std::vector<double> with_faro;
  std::vector<double> by_hand;
  for (int round = 0; round < rounds; ++round) {
    with_faro.push_back(time_sort(input, context.rank(), [&](Bodies mine) {
      return context.from_local(std::move(mine)).sort_by(&Body::key).to_local();
    }));
    by_hand.push_back(time_sort(input, context.rank(), [&](Bodies mine) {
      return sample_sort(std::move(mine), static_cast<std::size_t>(context.size()));
    }));
  }
  if (context.rank() == 0) std::cout << median(with_faro) << ' ' << median(by_hand) << '\n';
}

}  // namespace

int main(int argc, char** argv) {
  if (argc != 3 || std::stol(argv[1]) < 1 || std::stoi(argv[2]) < 1) {
    std::cerr << "usage: bench_sort RECORDS_PER_RANK ROUNDS\n";
    return 2;
  }
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  compare(std::stoul(argv[1]), std::stoi(argv[2]));
  MPI_Finalize();
}
