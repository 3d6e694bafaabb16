include(CMakeFindDependencyMacro)
find_dependency(CUDAToolkit 12.6)

if(NOT TARGET warpfold::warpfold)
  include("${CMAKE_CURRENT_LIST_DIR}/warpfold-targets.cmake")
  include("${CMAKE_CURRENT_LIST_DIR}/cuda_headers.cmake")
  warpfold_use_cuda_headers(warpfold::warpfold)
endif()
