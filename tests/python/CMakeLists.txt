add_test(NAME Python.Package COMMAND ${FARO_PYTHON} -B -m pytest -q -p no:cacheprovider ${CMAKE_CURRENT_SOURCE_DIR})
set_tests_properties(Python.Package PROPERTIES TIMEOUT 900 LABELS python ENVIRONMENT_MODIFICATION
  "PYTHONPATH=set:${PROJECT_BINARY_DIR}/python;FARO_MPIEXEC=set:${MPIEXEC_EXECUTABLE}")
