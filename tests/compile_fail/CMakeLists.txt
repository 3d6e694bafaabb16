# Mistakes that must not compile. Each line of the form
#   #if defined(CASE_<name>)  // expect: <CMake regular expression>
# (or #elif) is the test compile_fail.<file>.<name>. With no case defined, the file must compile.

file(GLOB sources CONFIGURE_DEPENDS *.cu *.cpp)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${sources})

# The tests call the compilers directly: builds in one tree could not run side by side.
set(compile.cpp "${CMAKE_CXX_COMPILER}" -fsyntax-only)
foreach(root IN LISTS CUDAToolkit_INCLUDE_DIRS)
  list(APPEND compile.cpp "-isystem${root}/cccl" "-isystem${root}")
endforeach()
set(compile.cu "${CMAKE_CUDA_COMPILER}" --extended-lambda -arch=compute_90 -c)
if(CMAKE_CUDA_HOST_COMPILER)
  list(APPEND compile.cu "-ccbin=${CMAKE_CUDA_HOST_COMPILER}")
endif()

foreach(source IN LISTS sources)
  cmake_path(GET source STEM stem)
  cmake_path(GET source EXTENSION extension)
  string(MAKE_C_IDENTIFIER "compile_fail_${stem}${extension}" target)
  add_library(${target} OBJECT "${source}")
  target_link_libraries(${target} PRIVATE warpfold_test_options)

  file(READ "${source}" text)
  string(REGEX MATCHALL "defined\\(CASE_[A-Za-z0-9_]+\\)" cases "${text}")
  list(TRANSFORM cases REPLACE "defined\\(CASE_(.+)\\)" "\\1")
  list(REMOVE_DUPLICATES cases)
  foreach(case IN LISTS cases)
    warpfold_add_test(compile_fail.${stem}.${case} compile_fail
      "${CMAKE_COMMAND}" "-DSOURCE=${source}" -DCASE=CASE_${case} -P "${PROJECT_SOURCE_DIR}/cmake/expect_error.cmake" --
      ${compile${extension}} -std=c++17 "-I${PROJECT_SOURCE_DIR}/include" "-I${PROJECT_SOURCE_DIR}/tests"
      -o ${target}_${case}.o)
  endforeach()
endforeach()
