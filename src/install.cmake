# `cmake --install` and `cpack -G DEB`. Nothing installed names its prefix, so the tree can be moved.
include(GNUInstallDirs)
include(CMakePackageConfigHelpers)

set(config_directory ${CMAKE_INSTALL_LIBDIR}/cmake/faro)
install(TARGETS faro EXPORT faro-targets INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY ${PROJECT_SOURCE_DIR}/include/faro TYPE INCLUDE)
install(EXPORT faro-targets NAMESPACE faro:: DESTINATION ${config_directory})
write_basic_package_version_file(${PROJECT_BINARY_DIR}/src/faro-config-version.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${CMAKE_CURRENT_LIST_DIR}/faro-config.cmake ${PROJECT_BINARY_DIR}/src/faro-config-version.cmake
        DESTINATION ${config_directory})

if(PROJECT_IS_TOP_LEVEL)
  set(CPACK_GENERATOR DEB)
  set(CPACK_PACKAGE_CONTACT "The faro project" CACHE STRING "The package's maintainer")
  set(CPACK_STRIP_FILES ON)
  set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
  set(CPACK_DEBIAN_PACKAGE_SECTION science)
  set(CPACK_PACKAGE_DESCRIPTION "The faro command, and the C++ library with its headers and CMake package.")
  # dpkg-shlibdeps finds what the tool loads. The rest is the launcher, and what a program that uses the library needs.
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
  if(MPI_CXX_LIB_NAMES MATCHES mpich)
    set(mpi_packages mpich libmpich-dev)
  else()
    set(mpi_packages openmpi-bin libopenmpi-dev)
  endif()
  string(JOIN ", " CPACK_DEBIAN_PACKAGE_DEPENDS ${mpi_packages} pkg-config libboost-serialization-dev libspdlog-dev
         libzstd-dev libxxhash-dev libdeflate-dev libisal-dev liblzma-dev libbz2-dev liblz4-dev
         libpg-query-dev libre2-dev libutf8proc-dev libmd-dev libthrift-dev libsnappy-dev libbrotli-dev)
  include(CPack)
endif()
