add_executable(launched launched.cpp)
target_link_libraries(launched PRIVATE faro::faro)

# The guide's C++ blocks, in order, are one program.
set(guide ${PROJECT_SOURCE_DIR}/docs/library.md)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${guide})
file(READ ${guide} rest)
set(snippets "")
while(rest MATCHES "```cpp\n([^`]*)```(.*)")
  string(APPEND snippets "${CMAKE_MATCH_1}")
  set(rest "${CMAKE_MATCH_2}")
endwhile()
file(CONFIGURE OUTPUT guide.cpp CONTENT "@snippets@" @ONLY)
add_executable(guide ${CMAKE_CURRENT_BINARY_DIR}/guide.cpp)
target_link_libraries(guide PRIVATE faro::faro)

add_dependencies(test_library launched guide examples faro_tool)
set_property(SOURCE programs_test.cpp TARGET_DIRECTORY test_library PROPERTY COMPILE_DEFINITIONS
  FARO_BUILD_DIRECTORY="${PROJECT_BINARY_DIR}"
  FARO_PROGRAM_PATH="${CMAKE_CURRENT_BINARY_DIR}:${PROJECT_BINARY_DIR}/examples"
  FARO_SANITIZE="${FARO_SANITIZE}"
  FARO_TOOLCHAIN="-DCMAKE_CXX_COMPILER=${CMAKE_CXX_COMPILER} -DMPI_CXX_COMPILER=${MPI_CXX_COMPILER}")
