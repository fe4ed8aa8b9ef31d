# Installed for find_package(faro). The library is static, so whatever it links must be found again here.
include(CMakeFindDependencyMacro)
find_dependency(MPI COMPONENTS CXX)
find_dependency(Threads)
find_dependency(Boost 1.74 CONFIG COMPONENTS serialization)
find_dependency(spdlog CONFIG)
find_dependency(simdjson CONFIG)
find_dependency(PkgConfig)
pkg_check_modules(faro_zstd QUIET REQUIRED IMPORTED_TARGET libzstd)
pkg_check_modules(faro_deflate QUIET REQUIRED IMPORTED_TARGET libdeflate)
pkg_check_modules(faro_isal QUIET REQUIRED IMPORTED_TARGET libisal)
pkg_check_modules(faro_xxhash QUIET REQUIRED IMPORTED_TARGET libxxhash>=0.8)

include(${CMAKE_CURRENT_LIST_DIR}/faro-targets.cmake)
