cmake_minimum_required(VERSION 3.21)
if(NOT DEFINED CMAKE_CUDA_ARCHITECTURES AND NOT DEFINED ENV{CUDAARCHS})
  set(CMAKE_CUDA_ARCHITECTURES 75-virtual 90)
endif()
project(sw_cuda LANGUAGES CUDA)
find_package(mdgauge 0.1 REQUIRED)

# With the runtimes linked in, the library needs only the driver and the C library.
add_library(sw_cuda MODULE sw.cu)
set_target_properties(sw_cuda PROPERTIES PREFIX "" CUDA_STANDARD 17 CUDA_RUNTIME_LIBRARY Static)
target_link_options(sw_cuda PRIVATE -static-libstdc++ -static-libgcc)
target_link_libraries(sw_cuda PRIVATE mdgauge::plugin)

enable_testing()
mdgauge_add_gates(TARGET sw_cuda CASES alloy silicon ATOMS 512)
