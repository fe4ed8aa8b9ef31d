#include "base/checksum.hpp"

#define XXH_STATIC_LINKING_ONLY
#include <xxhash.h>
#ifdef FARO_XXHASH_DISPATCH
#include <xxh_x86dispatch.h>
#endif

namespace faro::detail {

std::uint64_t checksum(std::uint64_t seed, std::string_view head, std::string_view tail) {
  if (tail.empty()) return XXH3_64bits_withSeed(head.data(), head.size(), seed);
  XXH3_state_t state;
  XXH3_INITSTATE(&state);
  XXH3_64bits_reset_withSeed(&state, seed);
  XXH3_64bits_update(&state, head.data(), head.size());
  XXH3_64bits_update(&state, tail.data(), tail.size());
  return XXH3_64bits_digest(&state);
}

struct RunningChecksum::State : XXH3_state_t {};

RunningChecksum::RunningChecksum() : state_(std::make_unique<State>()) { XXH3_64bits_reset(state_.get()); }
RunningChecksum::~RunningChecksum() = default;

void RunningChecksum::add(std::string_view bytes) { XXH3_64bits_update(state_.get(), bytes.data(), bytes.size()); }
std::uint64_t RunningChecksum::value() const { return XXH3_64bits_digest(state_.get()); }

}  // namespace faro::detail
