target_sources(test_faults PRIVATE faulty_job.cpp)
