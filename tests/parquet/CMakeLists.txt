add_dependencies(test_parquet faro_tool)

if(FARO_PYTHON)
  add_test(NAME Parquet.ExchangesFilesWithPyarrow
           COMMAND ${FARO_PYTHON} -B ${CMAKE_CURRENT_SOURCE_DIR}/exchange_test.py $<TARGET_FILE:faro_tool>)
  set_tests_properties(Parquet.ExchangesFilesWithPyarrow PROPERTIES TIMEOUT 600 LABELS parquet)
endif()
