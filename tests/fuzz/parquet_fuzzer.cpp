// Any bytes are read, or are refused with an Error. Give it a directory of Parquet files to start from.
#include "parquet/read_all.hpp"
#include "storage/scratch.hpp"

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {  // NOLINT: libFuzzer's name
  using namespace faro::detail;
  static Scratch scratch(posix_file_system(), {}, false);
  // Each task's share is so small that pages of 64 KiB go to scratch.
  static MemoryPool pool(16 * kMiB, 16, 16 * kMiB);
  const ScratchFile file(scratch);
  file.open(FileSystem::Mode::kCreate)->write_all({reinterpret_cast<const char*>(data), size});
  TaskMemory memory(pool);
  faro::Metrics metrics;
  const std::atomic<bool> cancelled = false;
  try {
    faro::test::read_parquet({memory, scratch, metrics, {}, cancelled}, file.path(), 3000);
  } catch (const faro::Error& error) {
    ensure(error.kind() == kBadData || error.kind() == kOutOfMemory, error.what());
  }
  return 0;
}
