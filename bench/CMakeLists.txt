file(GLOB sources CONFIGURE_DEPENDS *.cu support/*.cu support/*.cpp)
add_executable(warpfold_bench ${sources})
target_include_directories(warpfold_bench PRIVATE .)
target_link_libraries(warpfold_bench PRIVATE warpfold_development benchmark::benchmark)

add_custom_target(warpfold_run_bench
  COMMAND warpfold_bench "--benchmark_out=${PROJECT_BINARY_DIR}/results.json" --benchmark_out_format=json
  USES_TERMINAL VERBATIM)

# The warp and block calls must not spill registers. In CI, warnings are errors.
set_source_files_properties(scopes.cu PROPERTIES COMPILE_OPTIONS "-Xptxas=--warn-on-spills")
