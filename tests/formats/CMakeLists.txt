find_package(nlohmann_json CONFIG REQUIRED)
target_link_libraries(test_formats PRIVATE nlohmann_json::nlohmann_json)
