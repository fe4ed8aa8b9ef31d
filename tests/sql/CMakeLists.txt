find_package(SQLite3 REQUIRED)
target_sources(test_sql PRIVATE query_generator.cpp)
target_link_libraries(test_sql PRIVATE SQLite::SQLite3)
add_dependencies(test_sql faro_tool)
