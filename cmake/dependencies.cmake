# What the tests and benchmarks need: the installed copy if there is one, else a pinned release.
include(FetchContent)

if(WARPFOLD_BUILD_TESTS)
  set(BUILD_GMOCK ON)
  set(INSTALL_GTEST OFF)
  FetchContent_Declare(googletest
    URL https://github.com/google/googletest/archive/refs/tags/v1.15.2.tar.gz
    URL_HASH SHA256=7b42b4d6ed48810c5362c265a17faebe90dc2373c885e5216439d37927f02926
    SYSTEM
    FIND_PACKAGE_ARGS 1.12 NAMES GTest)
  FetchContent_MakeAvailable(googletest)
endif()

if(WARPFOLD_BUILD_BENCHMARKS)
  set(BENCHMARK_ENABLE_INSTALL OFF)
  set(BENCHMARK_ENABLE_TESTING OFF)
  set(BENCHMARK_ENABLE_WERROR OFF)
  FetchContent_Declare(benchmark
    URL https://github.com/google/benchmark/archive/refs/tags/v1.8.3.tar.gz
    URL_HASH SHA256=6bc180a57d23d4d9515519f92b0c83d61b05b5bab188961f36ac7b06b0d9e9ce
    SYSTEM
    FIND_PACKAGE_ARGS 1.7)
  FetchContent_MakeAvailable(benchmark)
endif()

# NCCL is optional, is never fetched, and ships no CMake package. NCCL_ROOT names an unusual place.
set(nccl_hints ${NCCL_ROOT} $ENV{NCCL_ROOT} "${CMAKE_CUDA_COMPILER_TOOLKIT_ROOT}")
find_path(NCCL_INCLUDE_DIR nccl.h HINTS ${nccl_hints} PATH_SUFFIXES include)
find_library(NCCL_LIBRARY NAMES nccl libnccl.so.2 HINTS ${nccl_hints} PATH_SUFFIXES lib lib64)
if(NCCL_INCLUDE_DIR AND NCCL_LIBRARY)
  add_library(warpfold_nccl INTERFACE)
  target_include_directories(warpfold_nccl SYSTEM INTERFACE "${NCCL_INCLUDE_DIR}")
  target_link_libraries(warpfold_nccl INTERFACE "${NCCL_LIBRARY}")
elseif(WARPFOLD_BUILD_TESTS)
  message(STATUS "warpfold: NCCL was not found, so its tests are left out (set NCCL_ROOT to include them)")
endif()
