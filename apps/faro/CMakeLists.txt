find_package(fmt CONFIG REQUIRED)
find_package(nlohmann_json CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS */*.cpp)
add_library(faro_commands STATIC ${sources})
faro_compile_by_folder(faro_commands)
target_include_directories(faro_commands PUBLIC . ${PROJECT_SOURCE_DIR}/src)
target_link_libraries(faro_commands PUBLIC faro::faro fmt::fmt PRIVATE PkgConfig::faro_xxhash nlohmann_json::nlohmann_json)

add_executable(faro_tool main.cpp)
target_link_libraries(faro_tool PRIVATE faro_commands)
set_target_properties(faro_tool PROPERTIES OUTPUT_NAME faro RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})

# The man page and the completion come from the definitions that --help prints.
add_executable(faro_write_manual write_manual.cpp)
target_link_libraries(faro_write_manual PRIVATE faro_commands)
set(man_page ${PROJECT_BINARY_DIR}/faro.1)
set(completion ${PROJECT_BINARY_DIR}/faro.bash)
add_custom_command(OUTPUT ${man_page} ${completion} COMMAND faro_write_manual ${man_page} ${completion}
                   DEPENDS faro_write_manual VERBATIM)
add_custom_target(faro_manual ALL DEPENDS ${man_page} ${completion})
# `cmake --install` needs both, also in a tree where only the tool was built.
add_dependencies(faro_tool faro_manual)

include(GNUInstallDirs)
# A cluster's MPI is seldom where the loader looks.
set_target_properties(faro_tool PROPERTIES INSTALL_RPATH_USE_LINK_PATH ON)
install(TARGETS faro_tool)
install(FILES ${man_page} DESTINATION ${CMAKE_INSTALL_MANDIR}/man1)
install(FILES ${completion} DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions RENAME faro)
