set(WARPFOLD_BENCH_CCCL "" CACHE PATH "A folder with cub/, cuda/ and thrust/, to use instead of the toolkit's")

file(GLOB support CONFIGURE_DEPENDS support/*.cu)
add_library(warpfold_bench_support STATIC ${support})
target_include_directories(warpfold_bench_support PUBLIC .)
target_link_libraries(warpfold_bench_support PUBLIC warpfold_development benchmark::benchmark)
if(WARPFOLD_BENCH_CCCL)
  if(NOT EXISTS "${WARPFOLD_BENCH_CCCL}/cub/version.cuh")
    message(FATAL_ERROR "warpfold: WARPFOLD_BENCH_CCCL has no cub/version.cuh: ${WARPFOLD_BENCH_CCCL}")
  endif()
  # Not as a system folder, which nvcc would search after its own.
  target_include_directories(warpfold_bench_support BEFORE PUBLIC "${WARPFOLD_BENCH_CCCL}")
endif()

file(GLOB sources CONFIGURE_DEPENDS *.cu)
add_executable(warpfold_bench ${sources})
target_link_libraries(warpfold_bench PRIVATE warpfold_bench_support CUDA::cublas)

# The warp and block calls must not spill registers. In CI, warnings are errors.
set_source_files_properties(scopes.cu PROPERTIES COMPILE_OPTIONS "-Xptxas=--warn-on-spills")

add_subdirectory(matrix)

add_custom_target(warpfold_run_bench
  COMMAND warpfold_bench "--benchmark_out=${PROJECT_BINARY_DIR}/results.json" --benchmark_out_format=json
  COMMAND warpfold_matrix "--benchmark_out=${PROJECT_BINARY_DIR}/matrix.json" --benchmark_out_format=json
  USES_TERMINAL VERBATIM)
