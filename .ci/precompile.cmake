# Precompiled headers for the sanitizer builds. The ordinary build has none, so that it finds a missing #include.
function(faro_precompile_headers)
  set(common <algorithm> <array> <atomic> <chrono> <condition_variable> <deque> <filesystem> <functional> <future> <map>
             <memory> <mutex> <optional> <random> <span> <string> <thread> <vector> <fmt/core.h>)
  target_precompile_headers(faro PRIVATE ${common}
                            <boost/archive/binary_iarchive.hpp> <boost/archive/binary_oarchive.hpp>)
  target_precompile_headers(faro_test_support PRIVATE ${common} <gmock/gmock.h>)
  get_directory_property(programs DIRECTORY tests BUILDSYSTEM_TARGETS)
  list(FILTER programs INCLUDE REGEX "^test_")
  foreach(program IN LISTS programs)
    target_precompile_headers(${program} REUSE_FROM faro_test_support)
  endforeach()
endfunction()

cmake_language(DEFER CALL faro_precompile_headers)
