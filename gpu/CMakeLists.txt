# The CUDA back end, or without nvcc a table that says why it cannot run.
add_library(mdgauge_gpu STATIC)
mdgauge_show_folders(mdgauge_gpu gpu core)
target_link_libraries(mdgauge_gpu PUBLIC mdgauge_core)

if(NOT MDGAUGE_HAS_CUDA)
  target_sources(mdgauge_gpu PRIVATE absent.c)
  return()
endif()

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cu)
target_sources(mdgauge_gpu PRIVATE ${sources})
target_link_libraries(mdgauge_gpu PRIVATE ${CMAKE_DL_LIBS})
target_compile_options(mdgauge_gpu PRIVATE -lineinfo -Xcompiler=-Wall,-Wextra,-Wshadow,-Wno-missing-field-initializers)
if(MDGAUGE_WERROR)
  target_compile_options(mdgauge_gpu PRIVATE -Werror=all-warnings -Xcompiler=-Werror)
endif()
