# Settings for warpfold's own tests, examples and benchmarks. None of them reaches the library's users.

option(WARPFOLD_WERROR "Treat warnings as errors" OFF)

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "The kind of build" FORCE)
endif()

# FindCUDAToolkit also looks where the toolkit installs itself; enable_language needs nvcc on the PATH.
if(NOT CMAKE_CUDA_COMPILER AND NOT DEFINED ENV{CUDACXX})
  find_package(CUDAToolkit REQUIRED)
  set(CMAKE_CUDA_COMPILER "${CUDAToolkit_NVCC_EXECUTABLE}" CACHE FILEPATH "The CUDA compiler")
endif()

set(requested_architectures "${CMAKE_CUDA_ARCHITECTURES}$ENV{CUDAARCHS}")
enable_language(CUDA)

# This machine's GPU. Plain `native` would stop the build where there is none.
if(CMAKE_CUDA_ARCHITECTURES_NATIVE MATCHES "^[0-9]")
  set(warpfold_default_architectures "${CMAKE_CUDA_ARCHITECTURES_NATIVE}")
else()
  set(warpfold_default_architectures 90-real)
endif()
if(NOT requested_architectures)
  set(CMAKE_CUDA_ARCHITECTURES "${warpfold_default_architectures}" CACHE STRING "CUDA architectures" FORCE)
endif()
message(STATUS "warpfold: CUDA architectures: ${CMAKE_CUDA_ARCHITECTURES}")

foreach(language CXX CUDA)
  if(NOT CMAKE_${language}_STANDARD)
    set(CMAKE_${language}_STANDARD 17)
  endif()
  set(CMAKE_${language}_EXTENSIONS OFF)
endforeach()

# What every program of ours links: the library, and the flags that we compile with.
add_library(warpfold_development INTERFACE)
target_link_libraries(warpfold_development INTERFACE warpfold::warpfold)
target_compile_options(warpfold_development INTERFACE
  "$<$<COMPILE_LANGUAGE:CXX>:-Wall;-Wextra;-Wpedantic;-Wshadow>"
  "$<$<COMPILE_LANGUAGE:CUDA>:--extended-lambda;-Xcompiler=-Wall,-Wextra>"
  "$<$<AND:$<COMPILE_LANGUAGE:CUDA>,$<CONFIG:Debug>>:--device-debug>")
if(WARPFOLD_WERROR)
  target_compile_options(warpfold_development INTERFACE
    "$<$<COMPILE_LANGUAGE:CXX>:-Werror>"
    "$<$<COMPILE_LANGUAGE:CUDA>:--Werror=all-warnings;-Xcompiler=-Werror>")
endif()

# Registers a test. `label` says where it runs, and exit status 77 says that it could not.
function(warpfold_add_test name label)
  add_test(NAME ${name} COMMAND ${ARGN})
  set_tests_properties(${name} PROPERTIES LABELS "${label}" SKIP_RETURN_CODE 77)
endfunction()

configure_file("${CMAKE_CURRENT_LIST_DIR}/CTestCustom.cmake.in" CTestCustom.cmake @ONLY)
