# libmdgauge.so, which exports the public header and nothing else, and the program as its client.
#
# The layers under harness/api lie in a second library, whose names are not for clients and change with each version.
# The program links that too, for the commands that the public header does not cover.
list(TRANSFORM above REPLACE "^(harness/)?(.+)$" "$<TARGET_OBJECTS:mdgauge_\\2>" OUTPUT_VARIABLE layer_objects)
add_library(mdgauge_private SHARED ${layer_objects})
target_link_libraries(mdgauge_private PRIVATE mdgauge_run)
set_target_properties(mdgauge_private PROPERTIES OUTPUT_NAME mdgauge-private-${PROJECT_VERSION})

add_library(mdgauge_library SHARED $<TARGET_OBJECTS:mdgauge_api> ${PROJECT_SOURCE_DIR}/harness/api/tables.c)
add_dependencies(mdgauge_library mdgauge_api)
mdgauge_show_folders(mdgauge_library ${above})
target_link_libraries(mdgauge_library PRIVATE mdgauge_private mdgauge::jansson mdgauge::gsl OpenMP::OpenMP_C)
target_link_libraries(mdgauge_library INTERFACE mdgauge_plugin)
# A sanitizer's runtime must be loaded first, so a client links it too.
target_link_options(mdgauge_library INTERFACE ${sanitizers})
set_target_properties(mdgauge_library PROPERTIES OUTPUT_NAME mdgauge EXPORT_NAME library VERSION ${PROJECT_VERSION}
                                                 SOVERSION ${PROJECT_VERSION_MAJOR})
add_library(mdgauge::library ALIAS mdgauge_library)

set(program_libraries mdgauge_library mdgauge_private mdgauge::jansson mdgauge::gsl OpenMP::OpenMP_C)
target_link_libraries(mdgauge PRIVATE ${program_libraries})

# The program once more, as a library that Python loads to run a kernel of the user's (harness/backends/python.h).
add_library(mdgauge_command MODULE $<TARGET_OBJECTS:mdgauge_cli>)
add_dependencies(mdgauge mdgauge_command)
target_link_libraries(mdgauge_command PRIVATE ${program_libraries})
set_target_properties(mdgauge_command PROPERTIES OUTPUT_NAME mdgauge-command-${PROJECT_VERSION})
# The system's C++ library, once loaded, would keep PyTorch from loading a newer one that it brings.
target_link_options(mdgauge_private PRIVATE $<$<LINK_LANGUAGE:CXX,CUDA>:-static-libstdc++>)

foreach(part library private)
  set(exports ${CMAKE_CURRENT_LIST_DIR}/exports-${part}.map)
  # Calls within a library stay within it, whatever names the client or a plug-in has.
  target_link_options(mdgauge_${part} PRIVATE LINKER:--version-script=${exports} LINKER:-Bsymbolic-functions)
  set_target_properties(mdgauge_${part} PROPERTIES LINK_DEPENDS ${exports})
endforeach()

# In the build tree these lie together. Their search paths are relative there too, so that a copy of the program
# alone cannot run with the kernels of a later build. CMake's own build path would also take in the working folder.
set(parts mdgauge mdgauge_command mdgauge_library mdgauge_private)
set_target_properties(${parts} PROPERTIES BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH_USE_LINK_PATH ON
  RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR} LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_property(TARGET ${parts} APPEND PROPERTY INSTALL_RPATH $ORIGIN)
set_property(TARGET mdgauge APPEND PROPERTY INSTALL_RPATH $ORIGIN/../lib)
