# Defines mdg_build (core/build.h). Included, this file adds a step to every build that runs it as a script;
# the script rewrites the definition only when that has changed.
if(NOT CMAKE_SCRIPT_MODE_FILE)
  get_directory_property(cuda_version DIRECTORY gpu DEFINITION CMAKE_CUDA_COMPILER_VERSION)
  set(provenance ${PROJECT_BINARY_DIR}/provenance.c)
  add_custom_target(mdgauge_provenance BYPRODUCTS ${provenance} COMMENT "Noting the provenance" VERBATIM
    COMMAND ${CMAKE_COMMAND} -Doutput=${provenance} -Dsource_folder=${PROJECT_SOURCE_DIR} -Dversion=${PROJECT_VERSION}
            -Dcommands=${CMAKE_BINARY_DIR}/compile_commands.json -Dbuild_type=$<CONFIG> -Dcuda_version=${cuda_version}
            "-Dcompiler=${CMAKE_C_COMPILER_ID} ${CMAKE_C_COMPILER_VERSION}" -P ${CMAKE_CURRENT_LIST_FILE})
  add_dependencies(mdgauge_core mdgauge_provenance)
  target_sources(mdgauge_core PRIVATE ${provenance})
  return()
endif()

cmake_minimum_required(VERSION 3.21)

# The options of the first compile command that matches, without warnings and without any that holds a path.
function(find_flags result pattern)
  set(flags)
  if(EXISTS ${commands})
    file(STRINGS ${commands} line REGEX "\"command\": .*${pattern}" LIMIT_COUNT 1 ENCODING UTF-8)
  endif()
  if(line)
    string(REGEX REPLACE ",$" "" line "${line}")
    string(JSON command GET "{${line}}" command)
    separate_arguments(flags UNIX_COMMAND "${command}")
    list(POP_FRONT flags)
    list(FILTER flags EXCLUDE REGEX "/|^(-Xcompiler=)?-W[a-z][a-z]|^(-c|-o|-x|cu|-isystem|--options-file|-forward-unknown.*)$")
  endif()
  list(JOIN flags " " flags)
  set(${result} "${flags}" PARENT_SCOPE)
endfunction()

find_flags(flags "mdgauge_ref\\.dir/")
find_flags(cuda_flags "mdgauge_gpu\\.dir/[^ ]*\\.cu\\.o")
if(cuda_flags)
  set(cuda_compiler "nvcc ${cuda_version}")
endif()

# Sources unpacked inside some other repository must not take its commit.
set(dirty false)
if(EXISTS ${source_folder}/.git)
  set(git git --no-optional-locks -C ${source_folder})
  execute_process(COMMAND ${git} rev-parse --verify --quiet HEAD
                  OUTPUT_VARIABLE commit OUTPUT_STRIP_TRAILING_WHITESPACE ERROR_QUIET)
  # Sources are globbed, so an untracked one counts. New records and documents do not.
  execute_process(COMMAND ${git} status --porcelain --untracked-files=normal --
                          CMakeLists.txt CMakePresets.json cmake core datasets gpu harness include python ref
                  OUTPUT_VARIABLE changes ERROR_QUIET)
  if(changes)
    set(dirty true)
  endif()
endif()

file(GLOB_RECURSE kernels RELATIVE ${source_folder} ${source_folder}/gpu/*)
list(FILTER kernels INCLUDE REGEX "/[^./][^/]*\\.(c|h|cu|cuh)$")
foreach(kernel IN LISTS kernels)
  file(SHA256 ${source_folder}/${kernel} digest)
  string(APPEND digests "${digest}  ${kernel}\n")
endforeach()
string(SHA256 kernel_hash "${digests}")
string(SUBSTRING ${kernel_hash} 0 16 kernel_hash)

foreach(field version commit kernel_hash build_type compiler flags cuda_compiler cuda_flags source_folder)
  string(REGEX REPLACE "([\\\\\"?])" "\\\\\\1" text "${${field}}")
  string(APPEND fields "    .${field} = \"${text}\",\n")
endforeach()
file(CONFIGURE OUTPUT ${output} @ONLY CONTENT [[
#include "core/build.h"

const mdg_build_info mdg_build = {
@fields@    .dirty = @dirty@};
]])
