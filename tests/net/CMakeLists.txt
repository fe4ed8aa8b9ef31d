# The same tests again, with MPI as the transport.
add_test(NAME Net.OverMpi COMMAND ${PROJECT_SOURCE_DIR}/tests/support/bin/ranks 3 $<TARGET_FILE:test_net>)
set_tests_properties(Net.OverMpi PROPERTIES TIMEOUT 300 LABELS cluster
                     ENVIRONMENT "FARO_TEST_OVER_MPI=1;FARO_MPIEXEC=${MPIEXEC_EXECUTABLE}")
