# The simulator, its own tests, and the kernels' tests compiled against it by the C++ compiler.

file(GLOB simulator_sources CONFIGURE_DEPENDS *.cpp)
add_library(warpfold_simulator STATIC ${simulator_sources})
target_include_directories(warpfold_simulator PUBLIC include)
target_compile_definitions(warpfold_simulator PUBLIC WARPFOLD_SIMULATOR=1)
target_link_libraries(warpfold_simulator PUBLIC warpfold_test_options)
# Assertions stay on here, and are off in the GPU's Release build.
target_compile_options(warpfold_simulator PUBLIC -Wno-unknown-pragmas -UNDEBUG)
# Like nvcc, include the runtime's header unasked. The tests get it first of their precompiled headers.
target_compile_options(warpfold_simulator PRIVATE "SHELL:-include cuda_runtime.h")
# The scheduler is compiled once and does most of the running; the tests cost more to optimise than to run.
target_compile_options(warpfold_simulator PRIVATE -O2 INTERFACE -Og)

add_library(warpfold_simulator_main OBJECT ${support_sources})
target_link_libraries(warpfold_simulator_main PUBLIC warpfold_simulator)
target_precompile_headers(warpfold_simulator_main PRIVATE <cuda_runtime.h> <cuda/atomic> ${common_headers})

# Adds <prefix>.<folder>.<name>, which links `main`. The arguments that follow go to the program.
function(warpfold_add_simulator_test prefix source main)
  warpfold_add_test_executable(${prefix} "${source}" ${main})
  target_precompile_headers(${target} REUSE_FROM warpfold_simulator_main)
  warpfold_add_gtest(${test} simulator ${target} ${ARGN})
  return(PROPAGATE target)
endfunction()

list(FILTER kernel_tests EXCLUDE REGEX "_gpu_test\\.cu$|${nccl_tests}")
set_source_files_properties(${kernel_tests} PROPERTIES LANGUAGE CXX) # In this directory only.
foreach(source IN LISTS kernel_tests)
  # Tiny tiles reach every path, and the sanitizers are slow.
  if(NOT (WARPFOLD_SANITIZER AND source IN_LIST tiny_tile_tests))
    warpfold_add_simulator_test(sim "${source}" warpfold_simulator_main ${test_filter})
  endif()
  if(source IN_LIST tiny_tile_tests)
    warpfold_add_simulator_test(tiny "${source}" warpfold_simulator_main ${test_filter})
    target_compile_definitions(${target} PRIVATE WARPFOLD_TINY_TILES)
  endif()
endforeach()

file(GLOB own_tests CONFIGURE_DEPENDS tests/*_test.cpp)
if(NOT WARPFOLD_SANITIZER STREQUAL "thread")
  list(FILTER own_tests EXCLUDE REGEX "_tsan_test\\.cpp$")
endif()
foreach(source IN LISTS own_tests)
  warpfold_add_simulator_test(sim "${source}" "warpfold_simulator;GTest::gtest_main")
endforeach()
