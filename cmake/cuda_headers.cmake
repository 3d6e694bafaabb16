# Gives the C++ sources of `target`'s users the toolkit's headers and libcu++, which only nvcc finds by itself.
# The paths are never exported: the installed package calls this again with the toolkit of the machine that it is on.
function(warpfold_use_cuda_headers target)
  foreach(root IN LISTS CUDAToolkit_INCLUDE_DIRS)
    foreach(directory "${root}/cccl" "${root}") # CUDA 13 moved libcu++ into cccl/.
      if(IS_DIRECTORY "${directory}")
        target_include_directories(${target} SYSTEM
                                   INTERFACE "$<BUILD_INTERFACE:$<$<COMPILE_LANGUAGE:CXX>:${directory}>>")
      endif()
    endforeach()
  endforeach()
endfunction()
