# For `pip install` in a conda environment, with the system's compiler. faro then takes MPI from the environment, since
# mpi4py does. It takes every other library from the system, whose headers the environment's must not hide.
find_package(Python REQUIRED COMPONENTS Interpreter)
execute_process(COMMAND ${Python_EXECUTABLE} -c "import sys; print(sys.prefix, end='')" OUTPUT_VARIABLE prefix)
cmake_path(IS_PREFIX prefix ${CMAKE_CXX_COMPILER} has_own_compiler)
if(NOT EXISTS ${prefix}/conda-meta OR has_own_compiler OR DEFINED ENV{CONDA_BUILD})
  return()
endif()

list(APPEND CMAKE_IGNORE_PREFIX_PATH ${prefix})
if(EXISTS ${prefix}/include/mpi.h)
  add_library(MPI::MPI_CXX SHARED IMPORTED)
  set_target_properties(MPI::MPI_CXX PROPERTIES
    IMPORTED_LOCATION ${prefix}/lib/libmpi.so
    INTERFACE_COMPILE_OPTIONS -idirafter${prefix}/include
    INTERFACE_COMPILE_DEFINITIONS "OMPI_SKIP_MPICXX;MPICH_SKIP_MPICXX")
endif()
