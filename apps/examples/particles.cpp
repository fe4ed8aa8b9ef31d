// particles: an MPI program with a main() of its own. After each time step it sorts its particles along a Morton
// curve, so that each rank holds an even share, and neighbours in space are mostly on one rank.
#include <mpi.h>

#include <faro/faro.hpp>
#include <iostream>

constexpr std::uint32_t kSide = 128;
constexpr int kSteps = 5;

struct Particle {
  std::uint32_t id;
  std::uint32_t x;
  std::uint32_t y;
};

std::uint32_t morton_code(const Particle& particle) {
  std::uint32_t code = 0;
  for (std::uint32_t bit = 0; 1U << bit < kSide; ++bit) {
    code |= (particle.x >> bit & 1) << 2 * bit | (particle.y >> bit & 1) << (2 * bit + 1);
  }
  return code;
}

/// Stirs a box whose sides wrap around.
void advance(Particle& particle) {
  particle.x = (particle.x + particle.y + 1) % kSide;
  particle.y = (particle.y + particle.x) % kSide;
}

void simulate(faro::Context& context) {
  std::vector<Particle> mine;
  const auto ranks = static_cast<std::uint32_t>(context.size());
  for (auto id = static_cast<std::uint32_t>(context.rank()); id < kSide * kSide; id += ranks) {
    mine.push_back({id, id % kSide, id / kSide});
  }
  for (int step = 1; step <= kSteps; ++step) {
    for (Particle& particle : mine) advance(particle);
    mine = context.from_local(std::move(mine)).sort_by(morton_code).to_local();

    const std::size_t held = mine.size();
    unsigned long total = 0;
    MPI_Reduce(&held, &total, 1, MPI_UNSIGNED_LONG, MPI_SUM, 0, MPI_COMM_WORLD);
    if (context.rank() == 0)
      std::cout << "step " << step << ": " << total << " particles, first " << mine.at(0).id << '\n';
  }
}

int main(int argc, char** argv) {
  int provided = 0;
  MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
  {
    faro::Context context(MPI_COMM_WORLD, faro::Settings{}.set("memory", "256M"));
    simulate(context);
  }
  MPI_Finalize();
}
