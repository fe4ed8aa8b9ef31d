find_package(GTest REQUIRED)
find_package(fmt CONFIG REQUIRED)
include(GoogleTest)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
add_library(faro_test_support STATIC ${support_sources})
faro_compile_by_folder(faro_test_support)
target_include_directories(faro_test_support PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faro_test_support PUBLIC faro::faro fmt::fmt GTest::gmock)
target_compile_definitions(faro_test_support PUBLIC FARO_SOURCE_DIRECTORY="${PROJECT_SOURCE_DIR}")
set_property(SOURCE support/shell.cpp PROPERTY COMPILE_DEFINITIONS
             FARO_BINARY_DIRECTORY="${PROJECT_BINARY_DIR}" FARO_MPIEXEC="${MPIEXEC_EXECUTABLE}")

set(FARO_PYTHON "" CACHE FILEPATH "A Python that has what .ci/install-python lists, for the tests that need one")
if(FARO_PYTHON AND FARO_BUILD_PYTHON)
  add_subdirectory(python)
endif()

# Tests spend their time inside the two libraries, and compile in half the time this way.
add_compile_options(-O0)

# Each folder is one program, test_FOLDER, made of its *_test.cpp files and labelled with its name. A folder that needs
# more than that adds it in a CMakeLists.txt of its own.
file(GLOB folders RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} CONFIGURE_DEPENDS */*_test.cpp)
list(TRANSFORM folders REPLACE "/.*" "")
list(REMOVE_DUPLICATES folders)
foreach(folder IN LISTS folders)
  file(GLOB sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(test_${folder} ${sources})
  faro_compile_by_folder(test_${folder})
  target_link_libraries(test_${folder} PRIVATE faro_test_support GTest::gtest_main)
  gtest_discover_tests(test_${folder} DISCOVERY_MODE PRE_TEST NO_PRETTY_VALUES PROPERTIES TIMEOUT 300 LABELS ${folder})
  if(EXISTS ${CMAKE_CURRENT_SOURCE_DIR}/${folder}/CMakeLists.txt)
    add_subdirectory(${folder})
  endif()
endforeach()
