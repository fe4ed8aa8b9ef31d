cmake_minimum_required(VERSION 3.22)
project(faro VERSION 0.1.0 LANGUAGES CXX
        DESCRIPTION "Spark's sort-based shuffle for MPI: sort, group and join data larger than memory")

option(FARO_BUILD_TOOL "Build the faro command" ${PROJECT_IS_TOP_LEVEL})
option(FARO_BUILD_TESTS "Build the tests, which need GoogleTest" OFF)
option(FARO_BUILD_FUZZERS "Build the fuzzers, which need clang" OFF)
option(FARO_WERROR "Make the compiler's warnings errors" OFF)
set(FARO_SANITIZE "" CACHE STRING "A value for -fsanitize=, such as address,undefined or thread")

if(PROJECT_IS_TOP_LEVEL)
  set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
  if(NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
    set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
  endif()
endif()

# These reach the project's own targets, and nothing that links to them.
set(CMAKE_CXX_EXTENSIONS OFF)
add_compile_options(-Wall -Wextra -Wpedantic -Wconversion -Wsign-conversion -Wno-missing-field-initializers
                    $<$<BOOL:${FARO_WERROR}>:-Werror>)
if(FARO_SANITIZE)
  add_compile_options(-fsanitize=${FARO_SANITIZE} -fno-sanitize-recover=all -fno-omit-frame-pointer)
  add_compile_definitions(_GLIBCXX_ASSERTIONS)
  add_link_options(-fsanitize=${FARO_SANITIZE})
endif()

add_subdirectory(src)
if(FARO_BUILD_TOOL)
  add_subdirectory(apps/faro)
endif()
if(FARO_BUILD_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
if(FARO_BUILD_FUZZERS)
  add_subdirectory(tests/fuzz)
endif()
