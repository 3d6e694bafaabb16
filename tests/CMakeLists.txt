# A test is found by its name, and makes one executable and one ctest entry for each place where it runs:
#   <folder>/<name>_test.cu       gpu.<folder>.<name> and sim.<folder>.<name>
#   <folder>/<name>_gpu_test.cu   gpu.<folder>.<name>_gpu
#   <folder>/<name>_test.cpp      host.<folder>.<name>
# A kernel test whose first line says "tiny tiles" is also tiny.<folder>.<name>: the simulator with the second tuning.

set(WARPFOLD_TEST_GPU AUTO CACHE STRING "Build the kernels' tests with nvcc: ON, OFF, or AUTO for only if there is a GPU")
option(WARPFOLD_TEST_SIMULATOR "Build the kernels' tests for the simulator" ON)
option(WARPFOLD_TEST_HOST "Build the plain C++ tests" ON)
option(WARPFOLD_TEST_COMPILE_FAIL "Test that mistakes do not compile" ON)
set(WARPFOLD_SANITIZER "" CACHE STRING "address (with undefined behaviour), thread, or compute (compute-sanitizer)")

find_package(Threads REQUIRED)

add_library(warpfold_test_options INTERFACE)
target_include_directories(warpfold_test_options INTERFACE .)
target_link_libraries(warpfold_test_options INTERFACE warpfold_development GTest::gtest Threads::Threads)

if(WARPFOLD_SANITIZER STREQUAL "address")
  set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer -g1)
  # ASan finds these faults too, and checking twice slows the build by a sixth.
  list(APPEND sanitizer_flags -fno-sanitize=null,object-size,vptr)
elseif(WARPFOLD_SANITIZER STREQUAL "thread")
  set(sanitizer_flags -fsanitize=thread -g1)
elseif(WARPFOLD_SANITIZER STREQUAL "compute")
  find_program(COMPUTE_SANITIZER compute-sanitizer HINTS "${CUDAToolkit_BIN_DIR}" REQUIRED)
  target_compile_options(warpfold_test_options INTERFACE "$<$<COMPILE_LANGUAGE:CUDA>:--generate-line-info>")
elseif(WARPFOLD_SANITIZER)
  message(FATAL_ERROR "WARPFOLD_SANITIZER is '${WARPFOLD_SANITIZER}'; it must be address, thread, compute or empty")
endif()
target_compile_options(warpfold_test_options INTERFACE "$<$<COMPILE_LANGUAGE:CXX>:${sanitizer_flags}>")
target_link_options(warpfold_test_options INTERFACE ${sanitizer_flags})

# nvcc's -O reaches only the host code, which compiles much sooner at -O1. The kernels stay fully optimised.
string(REPLACE "-O3" "-O1" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

# What g++ would otherwise parse for each test. The library's own headers stay out, so that tests must include them.
set(common_headers <gtest/gtest.h> <algorithm> <cmath> <functional> <list> <mutex> <numeric> <optional> <thread>
    <cuda_bf16.h> <cuda_fp16.h> <cuda/std/array> <cuda/std/functional> <cuda/std/iterator> <cuda/std/limits>
    <cuda/std/mdspan> <cuda/std/tuple>)

file(GLOB support_sources CONFIGURE_DEPENDS support/*.cpp)
file(GLOB kernel_tests CONFIGURE_DEPENDS */*_test.cu)
file(GLOB host_tests CONFIGURE_DEPENDS */*_test.cpp)
set(nccl_tests "/interop/nccl[^/]*$")
if(NOT TARGET warpfold_nccl)
  list(FILTER kernel_tests EXCLUDE REGEX "${nccl_tests}")
  list(FILTER host_tests EXCLUDE REGEX "${nccl_tests}")
endif()

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${kernel_tests})
foreach(source IN LISTS kernel_tests)
  file(STRINGS "${source}" first_line LIMIT_COUNT 1)
  if(first_line MATCHES "tiny tiles")
    list(APPEND tiny_tile_tests "${source}")
  endif()
endforeach()

# The slow tools run only the suites named *Quick, which are small and reach every kernel.
if(WARPFOLD_SANITIZER MATCHES "thread|compute")
  set(test_filter "--gtest_filter=*Quick*")
  foreach(source IN LISTS kernel_tests)
    file(STRINGS "${source}" quick_suites REGEX "Quick")
    if(NOT quick_suites)
      list(REMOVE_ITEM kernel_tests "${source}")
    endif()
  endforeach()
endif()

# Builds <folder>/<name>_test.* with the libraries that follow.
# Sets `target` to <prefix>_<folder>_<name> and `test` to <prefix>.<folder>.<name>.
function(warpfold_add_test_executable prefix source)
  file(RELATIVE_PATH path "${PROJECT_SOURCE_DIR}/tests" "${source}")
  string(REGEX REPLACE "^([^/]+)/(.*/)?(.+)_test\\.[a-z]+$" "${prefix}.\\1.\\3" test "${path}")
  string(REPLACE "." "_" target "${test}")
  add_executable(${target} "${source}")
  set_target_properties(${target} PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_link_libraries(${target} PRIVATE ${ARGN})
  if(source MATCHES "${nccl_tests}")
    target_link_libraries(${target} PRIVATE warpfold_nccl)
  endif()
  return(PROPAGATE target test)
endfunction()

# Like warpfold_add_test, for a GoogleTest program: it fails if its filter selects nothing.
function(warpfold_add_gtest name label)
  warpfold_add_test(${name} "${label}" ${ARGN})
  set_tests_properties(${name} PROPERTIES FAIL_REGULAR_EXPRESSION "Running 0 tests")
endfunction()

# Over half of all compiling would go to programs that a machine without a GPU only skips. There they are left out.
# This target has those that have no build for the simulator, and CI asks for it.
add_custom_target(warpfold_gpu_tests)

# Registers the GoogleTest program `target`, which needs a GPU. ALSO_SIMULATED may follow.
function(warpfold_add_gpu_test name target)
  if(NOT "ALSO_SIMULATED" IN_LIST ARGN)
    add_dependencies(warpfold_gpu_tests ${target})
  endif()
  if(WARPFOLD_TEST_GPU STREQUAL "AUTO" AND NOT CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
    set_target_properties(${target} PROPERTIES EXCLUDE_FROM_ALL ON)
    warpfold_add_test(${name} gpu sh -c "echo 'SKIPPED: CMake found no GPU. The gpu preset builds it anyway' && exit 77")
  else()
    warpfold_add_gtest(${name} gpu ${target})
  endif()
endfunction()

if(WARPFOLD_TEST_GPU)
  add_library(warpfold_gpu_main OBJECT EXCLUDE_FROM_ALL ${support_sources})
  target_link_libraries(warpfold_gpu_main PUBLIC warpfold_test_options CUDA::cudart_static)

  foreach(source IN LISTS kernel_tests)
    warpfold_add_test_executable(gpu "${source}" warpfold_gpu_main)
    if(WARPFOLD_SANITIZER STREQUAL "compute")
      foreach(tool memcheck racecheck synccheck initcheck)
        warpfold_add_gtest(${test}.${tool} "gpu;compute-sanitizer;${tool}"
          "${COMPUTE_SANITIZER}" --tool ${tool} --error-exitcode 1 $<TARGET_FILE:${target}> ${test_filter})
      endforeach()
    elseif(source MATCHES "_gpu_test\\.cu$")
      warpfold_add_gpu_test(${test} ${target})
    else()
      warpfold_add_gpu_test(${test} ${target} ALSO_SIMULATED)
    endif()
    if(source MATCHES "/flush_to_zero_")
      target_compile_options(${target} PRIVATE -ftz=true)
    endif()
  endforeach()
endif()

if(WARPFOLD_TEST_HOST)
  # The library must keep the compiler from fusing a multiplication into its additions, so let the compiler try.
  include(CheckSourceRuns)
  check_source_runs(CXX "int main() { return !__builtin_cpu_supports(\"fma\"); }" WARPFOLD_CPU_HAS_FMA)

  # It has no code of its own, only the host tests' options and precompiled headers.
  file(CONFIGURE OUTPUT nothing.cpp CONTENT "")
  add_library(warpfold_host_test OBJECT "${CMAKE_CURRENT_BINARY_DIR}/nothing.cpp")
  target_link_libraries(warpfold_host_test PUBLIC warpfold_test_options GTest::gtest_main)
  target_compile_options(warpfold_host_test PUBLIC
    $<IF:$<BOOL:${WARPFOLD_SANITIZER}>,-Og,-O2> -UNDEBUG -ffp-contract=fast $<$<BOOL:${WARPFOLD_CPU_HAS_FMA}>:-mfma>)
  target_precompile_headers(warpfold_host_test PRIVATE ${common_headers})

  foreach(source IN LISTS host_tests)
    warpfold_add_test_executable(host "${source}" warpfold_host_test)
    target_precompile_headers(${target} REUSE_FROM warpfold_host_test)
    warpfold_add_gtest(${test} host ${target})
  endforeach()
endif()

if(WARPFOLD_TEST_GPU AND NOT WARPFOLD_SANITIZER)
  add_subdirectory(shared_libraries)
endif()
if(TARGET CUDA::nvrtc AND NOT WARPFOLD_SANITIZER)
  add_subdirectory(nvrtc)
endif()
if(WARPFOLD_TEST_SIMULATOR)
  add_subdirectory(simt)
endif()
if(WARPFOLD_TEST_COMPILE_FAIL)
  add_subdirectory(compile_fail)
  add_subdirectory(resources) # Like those, these tests only run the compiler.
endif()
