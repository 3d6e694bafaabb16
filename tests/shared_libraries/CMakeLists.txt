# One source as two shared libraries, which differ in architecture and default stream, and a test that loads both.

# The worst case: every symbol visible, and nothing inlined out of the dynamic linker's reach.
set(CMAKE_CUDA_VISIBILITY_PRESET default)
string(REGEX REPLACE "-O[0-9]" "-O0" CMAKE_CUDA_FLAGS_RELEASE "${CMAKE_CUDA_FLAGS_RELEASE}")

foreach(name legacy per_thread)
  add_library(warpfold_${name}_library SHARED EXCLUDE_FROM_ALL library.cu)
  target_link_libraries(warpfold_${name}_library PRIVATE warpfold_development)
endforeach()
set_target_properties(warpfold_legacy_library PROPERTIES CUDA_ARCHITECTURES 75-virtual)
set_target_properties(warpfold_per_thread_library PROPERTIES CUDA_ARCHITECTURES "${warpfold_default_architectures}")
target_compile_options(warpfold_per_thread_library PRIVATE --default-stream=per-thread)

# Where the two share a symbol, the first library's wins.
add_executable(gpu_shared_libraries both_loaded.cpp)
target_link_libraries(gpu_shared_libraries
                      PRIVATE warpfold_gpu_main warpfold_legacy_library warpfold_per_thread_library)
warpfold_add_gpu_test(gpu.shared_libraries gpu_shared_libraries)

# Code for sm_80, which the linker compiles for sm_90: it looks new, but has no wait for a dependent launch.
file(GLOB link_time_compiler "${CUDAToolkit_BIN_DIR}/../nvvm/lib64/libnvvm.so*")
if(NOT link_time_compiler OR CMAKE_BUILD_TYPE STREQUAL "Debug")
  message(STATUS "warpfold: the test of link-time optimisation is left out: it needs nvvm/lib64, and cannot have -G")
  return()
endif()
add_executable(gpu_link_time link_time.cu)
set_target_properties(gpu_link_time PROPERTIES CUDA_ARCHITECTURES OFF CUDA_SEPARABLE_COMPILATION ON)
target_compile_options(gpu_link_time PRIVATE "-gencode=arch=compute_80,code=lto_80")
target_link_options(gpu_link_time PRIVATE "$<DEVICE_LINK:-dlto;-arch=sm_90>")
target_link_libraries(gpu_link_time PRIVATE warpfold_gpu_main)
warpfold_add_gpu_test(gpu.link_time gpu_link_time)
