find_package(Python 3.10 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
                OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
find_package(nanobind CONFIG REQUIRED)
find_package(fmt CONFIG REQUIRED)

# The build tree has the whole package, for the tests to import.
set(package ${CMAKE_CURRENT_BINARY_DIR}/faro)
file(GLOB python_sources CONFIGURE_DEPENDS faro/*.py faro/*.pyi faro/py.typed)
file(MAKE_DIRECTORY ${package})
foreach(source IN LISTS python_sources)
  cmake_path(GET source FILENAME name)
  file(CREATE_LINK ${source} ${package}/${name} SYMBOLIC)
endforeach()

file(GLOB core_sources CONFIGURE_DEPENDS core/*.cpp)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS ${core_sources})
nanobind_add_module(_mpi NB_SUPPRESS_WARNINGS mpi/module.cpp)
# The warnings are for faro's own code.
target_compile_options(nanobind-static PRIVATE -w)
foreach(module _core _mpi)
  faro_compile_by_folder(${module})
  target_include_directories(${module} PRIVATE . ${PROJECT_SOURCE_DIR}/src)
  target_link_libraries(${module} PRIVATE faro::faro fmt::fmt)
  # So _core does not load MPI. Nor does either show faro's or Thrift's symbols to other modules.
  target_link_options(${module} PRIVATE LINKER:--as-needed,--exclude-libs,ALL)
  set_target_properties(${module} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH_USE_LINK_PATH ON)
endforeach()
# A conda environment's other packages need its own, newer libstdc++, and the first to be loaded serves them all.
set_target_properties(_core PROPERTIES BUILD_RPATH ${Python_STDLIB}/.. INSTALL_RPATH $ORIGIN/../../..)

if(SKBUILD)
  install(TARGETS _core _mpi DESTINATION faro COMPONENT python)
  install(TARGETS faro_tool DESTINATION ${SKBUILD_SCRIPTS_DIR} COMPONENT python)
endif()
