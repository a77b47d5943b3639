cmake_minimum_required(VERSION 3.21)
project(mdgauge VERSION 0.1.0 LANGUAGES C DESCRIPTION "Tests and benchmarks for molecular-dynamics kernels")

option(MDGAUGE_CUDA "Build the GPU back end where nvcc is found" ON)
option(MDGAUGE_STATIC "Link libraries statically, for a host that lacks them" OFF)
option(MDGAUGE_SANITIZE "Build with AddressSanitizer and UndefinedBehaviorSanitizer" OFF)
option(MDGAUGE_FUZZ "Build the fuzz targets with Clang's libFuzzer" OFF)
option(MDGAUGE_WERROR "Treat warnings as errors" OFF)
option(MDGAUGE_TESTS "Build the tests" ${PROJECT_IS_TOP_LEVEL})

if(PROJECT_IS_TOP_LEVEL AND NOT CMAKE_BUILD_TYPE AND NOT CMAKE_CONFIGURATION_TYPES)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_C_STANDARD 17)
set(CMAKE_C_STANDARD_REQUIRED ON)
set(CMAKE_C_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)

include(cmake/cuda.cmake)
include(cmake/flags.cmake)
include(cmake/libraries.cmake)

add_library(mdgauge_core STATIC core/arena.c core/groups.c core/memory.c)
target_include_directories(mdgauge_core PUBLIC include ${PROJECT_SOURCE_DIR})
target_link_libraries(mdgauge_core PUBLIC m)

file(GLOB ref_sources CONFIGURE_DEPENDS ref/*.c)
add_library(mdgauge_ref STATIC ${ref_sources})
target_link_libraries(mdgauge_ref PUBLIC mdgauge_core PRIVATE mdgauge::gsl mdgauge::fftw OpenMP::OpenMP_C)

add_subdirectory(gpu)

file(GLOB_RECURSE harness_sources CONFIGURE_DEPENDS harness/*.c)
list(FILTER harness_sources EXCLUDE REGEX "/harness/cli/")
add_library(mdgauge_harness STATIC ${harness_sources})
target_link_libraries(mdgauge_harness PUBLIC mdgauge_core mdgauge::gsl mdgauge::jansson mdgauge::nettle mdgauge::zlib
                      OpenMP::OpenMP_C ${CMAKE_DL_LIBS})
include(cmake/provenance.cmake)

file(GLOB cli_sources CONFIGURE_DEPENDS harness/cli/*.c)
if(cli_sources)
  add_executable(mdgauge ${cli_sources})
  target_link_libraries(mdgauge PRIVATE mdgauge_harness mdgauge_ref mdgauge_gpu)
endif()

include(cmake/install.cmake)

if(MDGAUGE_TESTS)
  enable_testing()
  add_subdirectory(tests)
endif()
