# The calls inside kernels under NVRTC, which sees only our headers and the toolkit's: no host compiler's.

add_executable(warpfold_nvrtc_compile compile.cpp)
target_link_libraries(warpfold_nvrtc_compile PRIVATE warpfold_development CUDA::nvrtc)

set(options -std=c++17 "-I${PROJECT_SOURCE_DIR}/include")
foreach(root IN LISTS CUDAToolkit_INCLUDE_DIRS)
  list(APPEND options "-I${root}/cccl" "-I${root}")
endforeach()

if(WARPFOLD_TEST_COMPILE_FAIL)
  warpfold_add_test(nvrtc.every_call nvrtc
    warpfold_nvrtc_compile "${CMAKE_CURRENT_SOURCE_DIR}/every_call.cuh" every_call_ptx.cpp ${options} -arch=compute_90
    --device-int128)
endif()

# The PTX is made by the build, so that the test needs neither NVRTC nor the headers where it runs. The runtime can
# load it from CUDA 12.8.
if(WARPFOLD_TEST_GPU AND CUDAToolkit_VERSION VERSION_GREATER_EQUAL 12.8)
  file(GLOB_RECURSE headers CONFIGURE_DEPENDS "${PROJECT_SOURCE_DIR}/include/*")
  add_custom_command(OUTPUT statistics_ptx.cpp
    COMMAND warpfold_nvrtc_compile "${CMAKE_CURRENT_SOURCE_DIR}/statistics.cuh" statistics_ptx.cpp ${options}
            -arch=compute_75
    DEPENDS warpfold_nvrtc_compile statistics.cuh ${headers} VERBATIM)
  add_executable(gpu_nvrtc_same_bits same_bits.cu "${CMAKE_CURRENT_BINARY_DIR}/statistics_ptx.cpp")
  set_target_properties(gpu_nvrtc_same_bits PROPERTIES RUNTIME_OUTPUT_DIRECTORY "${PROJECT_BINARY_DIR}/tests")
  target_include_directories(gpu_nvrtc_same_bits PRIVATE "${CMAKE_CURRENT_BINARY_DIR}")
  target_link_libraries(gpu_nvrtc_same_bits PRIVATE warpfold_gpu_main)
  warpfold_add_gpu_test(gpu.nvrtc.same_bits gpu_nvrtc_same_bits)
endif()
