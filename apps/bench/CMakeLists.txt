if(NOT FARO_BUILD_TOOL)
  message(FATAL_ERROR "FARO_BUILD_BENCH needs FARO_BUILD_TOOL")
endif()

add_executable(bench_sort sort.cpp)
add_executable(bench_word_count ../examples/word_count.cpp)
target_link_libraries(bench_sort PRIVATE faro::faro)
target_link_libraries(bench_word_count PRIVATE faro::faro)

find_package(benchmark REQUIRED)
find_package(fmt CONFIG REQUIRED)
add_executable(bench_hot_loops hot_loops.cpp)
target_include_directories(bench_hot_loops PRIVATE ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(bench_hot_loops PRIVATE faro::faro fmt::fmt benchmark::benchmark)

set_target_properties(bench_sort bench_word_count bench_hot_loops
                      PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bench)
add_custom_target(bench)
add_dependencies(bench bench_sort bench_word_count bench_hot_loops faro_tool)

# The command with which run times the compiler.
set(includes "$<REMOVE_DUPLICATES:$<TARGET_PROPERTY:bench_word_count,INCLUDE_DIRECTORIES>>")
set(definitions "$<TARGET_PROPERTY:bench_word_count,COMPILE_DEFINITIONS>")
file(GENERATE OUTPUT ${PROJECT_BINARY_DIR}/bench/compile.txt CONTENT
     "${CMAKE_CXX_COMPILER}\n-std=c++20\n-O2\n-I$<JOIN:${includes},\n-I>\n-D$<JOIN:${definitions},\n-D>\n")
