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

set_tests_properties(example.quick_start PROPERTIES PASS_REGULAR_EXPRESSION "16 12 0.25")

# csv_records on files: a name, and what the program must print.
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/quoted.csv" "a,b\r\n\"c\r\n\",d")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/empty.csv" "")
file(WRITE "${CMAKE_CURRENT_BINARY_DIR}/unclosed.csv" "a,b\n\"c,d\n")
function(warpfold_test_csv name expected)
  warpfold_add_test(example.csv_records.${name} example example_csv_records ${name}.csv)
  set_tests_properties(example.csv_records.${name} PROPERTIES
    PASS_REGULAR_EXPRESSION "${expected}" FAIL_REGULAR_EXPRESSION "differs|warpfold: [^0-9]|CUDA")
endfunction()
warpfold_test_csv(quoted "^2 records")
warpfold_test_csv(empty "^0 records")
warpfold_test_csv(unclosed "^Line 2: a quote is never closed")
warpfold_test_csv(missing "^Cannot open missing.csv")

add_custom_target(warpfold_run_demo COMMAND example_demo USES_TERMINAL)
