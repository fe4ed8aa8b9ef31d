# Each NAME_fuzzer.cpp becomes fuzz_NAME, which needs clang:
#   CXX=clang++ cmake -B build-fuzz -DFARO_BUILD_FUZZERS=ON && cmake --build build-fuzz --target fuzz_csv
#   build-fuzz/tests/fuzz/fuzz_csv -max_total_time=30
find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)
find_package(spdlog CONFIG REQUIRED)

add_compile_options(-O1 -g -fsanitize=fuzzer,address,undefined -fno-sanitize-recover=all)
add_compile_definitions(_GLIBCXX_ASSERTIONS)
add_link_options(-fsanitize=fuzzer,address,undefined)

# The code under test is compiled again here, with coverage, from the sources that are named from the project's top.
function(add_fuzzer name)
  list(TRANSFORM ARGN PREPEND ${PROJECT_SOURCE_DIR}/)
  add_executable(fuzz_${name} ${name}_fuzzer.cpp ${ARGN})
  target_compile_features(fuzz_${name} PRIVATE cxx_std_20)
  target_include_directories(fuzz_${name} PRIVATE .. ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(fuzz_${name} PRIVATE fuzzed_base fmt::fmt)
endfunction()

function(add_fuzzed_library name folder)
  list(TRANSFORM ARGN REPLACE ".+" ${PROJECT_SOURCE_DIR}/src/${folder}/\\0.cpp)
  add_library(${name} STATIC ${ARGN})
  target_compile_features(${name} PRIVATE cxx_std_20)
  target_include_directories(${name} PRIVATE ${PROJECT_SOURCE_DIR}/include ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${name} PRIVATE fmt::fmt PkgConfig::faro_xxhash)
endfunction()

add_fuzzed_library(fuzzed_base base bytes checksum errors sizes wording)
add_fuzzed_library(fuzzed_fields formats csv/csv_syntax json/canonical_json json/json_parser
                   json/json_syntax text/column_order text/delimited_parser text/field_name text/record text/record_cutter text/schema
                   text/text_rules)
target_link_libraries(fuzzed_fields PRIVATE fuzzed_base)
add_fuzzed_library(fuzzed_memory memory mapping memory_pool task_memory)
target_link_libraries(fuzzed_memory PRIVATE fuzzed_base)
add_fuzzed_library(fuzzed_columns columns arena column data_type parse_number parse_time parse_value print_value
                   stored_forms temporal)
target_link_libraries(fuzzed_columns PRIVATE fuzzed_memory PkgConfig::faro_utf8proc)

add_fuzzer(csv)
target_link_libraries(fuzz_csv PRIVATE fuzzed_fields)
add_fuzzer(dialects)
target_link_libraries(fuzz_dialects PRIVATE fuzzed_fields)
add_fuzzer(time)
target_link_libraries(fuzz_time PRIVATE fuzzed_columns)
add_fuzzer(values)
target_link_libraries(fuzz_values PRIVATE fuzzed_columns)
add_fuzzer(columns src/formats/json/json_columns.cpp src/formats/text/delimited_columns.cpp src/formats/text/shape.cpp
           src/formats/text/value_rules.cpp)
target_link_libraries(fuzz_columns PRIVATE fuzzed_fields fuzzed_columns)
add_fuzzer(query src/sql/mender.cpp src/sql/query_text.cpp src/base/host.cpp src/base/log.cpp src/base/terminal.cpp)
target_link_libraries(fuzz_query PRIVATE fuzzed_columns spdlog::spdlog ${FARO_PG_QUERY})
add_fuzzer(json)
target_link_libraries(fuzz_json PRIVATE fuzzed_fields nlohmann_json::nlohmann_json)
add_fuzzer(frames src/storage/byte_source.cpp src/storage/frame_codec.cpp src/storage/frame_reader.cpp)
target_link_libraries(fuzz_frames PRIVATE fuzzed_memory PkgConfig::faro_zstd)
set(key_sources float_key key_definition key_flags numeric_key text_key version_key)
list(TRANSFORM key_sources REPLACE ".+" src/formats/ordering/\\0.cpp)
add_fuzzer(keys ${key_sources} src/base/key_codec.cpp)
add_fuzzed_library(fuzzed_parquet formats/parquet arrow_schema extent file_reader leaf_reader metadata packed_integers page_codecs
                   page_store raw_values row_group_reader schema_reader spilled_blocks value_decoders)
add_fuzzer(parquet)
target_link_libraries(fuzz_parquet PRIVATE fuzzed_parquet fuzzed_columns faro::faro)
# The library gives it scratch and codecs, in objects that repeat the code above. The copies with coverage come first.
target_link_options(fuzz_parquet PRIVATE LINKER:--allow-multiple-definition)
add_fuzzer(index src/store/index_file.cpp)
add_fuzzer(chunk src/store/block_directory.cpp src/store/chunk.cpp)
