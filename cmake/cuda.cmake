# Turns CUDA on where nvcc is found, and sets MDGAUGE_HAS_CUDA.
set(MDGAUGE_HAS_CUDA OFF)
if(MDGAUGE_CUDA)
  include(CheckLanguage)
  check_language(CUDA)
endif()
if(MDGAUGE_CUDA AND CMAKE_CUDA_COMPILER)
  # 11.8 is the first to know Hopper. An older nvcc would fail inside enable_language, with no word of the cause.
  set(least_cuda 11.8)
  execute_process(COMMAND ${CMAKE_CUDA_COMPILER} --version OUTPUT_VARIABLE about_nvcc)
  if(about_nvcc MATCHES "release ([0-9]+\\.[0-9]+)" AND CMAKE_MATCH_1 VERSION_LESS least_cuda)
    message(FATAL_ERROR "The GPU back end needs CUDA ${least_cuda} or later, and ${CMAKE_CUDA_COMPILER} is ${CMAKE_MATCH_1}. "
                        "Name a newer one with -DCMAKE_CUDA_COMPILER=PATH, or build without with -DMDGAUGE_CUDA=OFF.")
  endif()
  if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
    # Machine code for Hopper, and PTX that the driver compiles for any other GPU from Turing on.
    set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90 CACHE STRING "GPU generations to build for")
  endif()
  set(CMAKE_CUDA_STANDARD 17)
  enable_language(CUDA)
  set(MDGAUGE_HAS_CUDA ON)
endif()
