set(MPI_CXX_SKIP_MPICXX ON)
if(NOT TARGET MPI::MPI_CXX)
  find_package(MPI REQUIRED COMPONENTS CXX)
endif()
find_package(Threads REQUIRED)
find_package(Boost 1.74 CONFIG REQUIRED COMPONENTS serialization)
find_package(spdlog CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(BZip2 REQUIRED)
find_package(Iconv REQUIRED)
find_package(PkgConfig REQUIRED)
pkg_check_modules(faro_zstd REQUIRED IMPORTED_TARGET GLOBAL libzstd)
pkg_check_modules(faro_deflate REQUIRED IMPORTED_TARGET GLOBAL libdeflate)
pkg_check_modules(faro_isal REQUIRED IMPORTED_TARGET GLOBAL libisal)
pkg_check_modules(faro_lzma REQUIRED IMPORTED_TARGET GLOBAL liblzma)
pkg_check_modules(faro_lz4 REQUIRED IMPORTED_TARGET GLOBAL liblz4)
pkg_check_modules(faro_xxhash REQUIRED IMPORTED_TARGET GLOBAL libxxhash>=0.8)
pkg_check_modules(faro_re2 REQUIRED IMPORTED_TARGET GLOBAL re2)
pkg_check_modules(faro_utf8proc REQUIRED IMPORTED_TARGET GLOBAL libutf8proc)
pkg_check_modules(faro_md REQUIRED IMPORTED_TARGET GLOBAL libmd)
pkg_check_modules(faro_brotli REQUIRED IMPORTED_TARGET GLOBAL libbrotlidec)
find_library(FARO_SNAPPY snappy REQUIRED)
# Only Thrift's compact protocol is used, and its shared library would load OpenSSL at every start. But Debian's static
# one can go only into a program.
find_library(FARO_THRIFT NAMES libthrift.a thrift REQUIRED)
find_library(FARO_SHARED_THRIFT thrift REQUIRED)
set(thrift $<IF:$<STREQUAL:$<TARGET_PROPERTY:TYPE>,EXECUTABLE>,${FARO_THRIFT},${FARO_SHARED_THRIFT}>)
find_package(FastFloat CONFIG REQUIRED)
find_library(FARO_PG_QUERY pg_query REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
if(NOT FARO_BUILD_TABLES)
  list(FILTER sources EXCLUDE REGEX "/src/(table|text|sql|jobs|formats/parquet)/")
endif()
add_library(faro STATIC ${sources})
faro_compile_by_folder(faro)
add_library(faro::faro ALIAS faro)
set_target_properties(faro PROPERTIES POSITION_INDEPENDENT_CODE ON)
target_compile_features(faro PUBLIC cxx_std_20)
target_compile_options(faro PRIVATE -fno-semantic-interposition)
target_include_directories(faro PUBLIC $<BUILD_INTERFACE:${PROJECT_SOURCE_DIR}/include> PRIVATE .)
target_link_libraries(faro
  PUBLIC MPI::MPI_CXX Boost::serialization Threads::Threads
  PRIVATE spdlog::spdlog $<BUILD_INTERFACE:nlohmann_json::nlohmann_json>
          PkgConfig::faro_zstd PkgConfig::faro_deflate PkgConfig::faro_isal PkgConfig::faro_xxhash
          PkgConfig::faro_lzma PkgConfig::faro_lz4 BZip2::BZip2 Iconv::Iconv
          PkgConfig::faro_re2 PkgConfig::faro_utf8proc PkgConfig::faro_md $<BUILD_INTERFACE:FastFloat::fast_float>
          PkgConfig::faro_brotli ${FARO_SNAPPY} ${thrift} ${FARO_PG_QUERY})
set_property(SOURCE dataset/context.cpp formats/parquet/file_assembler.cpp APPEND PROPERTY
             COMPILE_DEFINITIONS FARO_VERSION="${PROJECT_VERSION}")

# xxHash can choose its vector instructions at run time, where it was built to.
include(CheckCXXSymbolExists)
set(CMAKE_REQUIRED_LIBRARIES PkgConfig::faro_xxhash)
check_cxx_symbol_exists(XXH3_64bits_withSeed_dispatch xxh_x86dispatch.h FARO_XXHASH_DISPATCH)
if(FARO_XXHASH_DISPATCH)
  set_property(SOURCE base/checksum.cpp APPEND PROPERTY COMPILE_DEFINITIONS FARO_XXHASH_DISPATCH)
endif()

include(report/embed.cmake)
faro_embed_page(${CMAKE_CURRENT_BINARY_DIR}/generated/report/page_sources.hpp)
set_property(SOURCE report/page.cpp PROPERTY INCLUDE_DIRECTORIES ${CMAKE_CURRENT_BINARY_DIR}/generated)
