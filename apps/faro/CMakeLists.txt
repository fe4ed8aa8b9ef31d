find_package(fmt CONFIG REQUIRED)

file(GLOB sources CONFIGURE_DEPENDS *.cpp */*.cpp)
list(FILTER sources EXCLUDE REGEX "/main\\.cpp$")
add_library(faro_commands STATIC ${sources})
target_include_directories(faro_commands PUBLIC .)
target_link_libraries(faro_commands PUBLIC faro::faro fmt::fmt)
# `inspect` reads the engine's own files. Every other command sees only the public headers.
set_property(SOURCE commands/inspect.cpp PROPERTY INCLUDE_DIRECTORIES ${PROJECT_SOURCE_DIR}/src)

add_executable(faro_tool main.cpp)
target_link_libraries(faro_tool PRIVATE faro_commands)
set_target_properties(faro_tool PROPERTIES OUTPUT_NAME faro RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
