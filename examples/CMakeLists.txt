# Each <name>.cu is the program example_<name> and, run with no arguments, the test example.<name>.

file(GLOB sources CONFIGURE_DEPENDS *.cu)
foreach(source IN LISTS sources)
  cmake_path(GET source STEM name)
  if(name STREQUAL "spmv" AND NOT TARGET CUDA::cusparse)
    message(STATUS "warpfold: cuSPARSE was not found, so the spmv example is left out")
    continue()
  endif()
  add_executable(example_${name} "${source}")
  set_target_properties(example_${name} PROPERTIES OUTPUT_NAME ${name})
  target_link_libraries(example_${name} PRIVATE warpfold_development)
  warpfold_add_test(example.${name} example example_${name})
endforeach()

if(TARGET example_spmv)
  target_link_libraries(example_spmv PRIVATE CUDA::cusparse)
endif()

add_custom_target(warpfold_run_demo COMMAND example_demo USES_TERMINAL)
