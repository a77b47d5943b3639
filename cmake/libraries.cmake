# Finds the outside libraries, as static archives when MDGAUGE_STATIC is on.
find_package(OpenMP REQUIRED COMPONENTS C)
if(MDGAUGE_STATIC)
  # The C library stays shared: the CUDA driver is loaded at run time.
  add_link_options(-static-libgcc $<$<LINK_LANGUAGE:CXX,CUDA>:-static-libstdc++>)
  execute_process(COMMAND ${CMAKE_C_COMPILER} -print-file-name=libgomp.a
                  OUTPUT_VARIABLE gomp OUTPUT_STRIP_TRAILING_WHITESPACE)
  if("gomp" IN_LIST OpenMP_C_LIB_NAMES AND IS_ABSOLUTE "${gomp}")
    set_property(TARGET OpenMP::OpenMP_C PROPERTY INTERFACE_LINK_LIBRARIES ${gomp} pthread ${CMAKE_DL_LIBS})
  endif()
endif()

# Makes the target mdgauge::NAME from a header and libraries; PACKAGE is Debian's name for them.
function(mdgauge_find name package header)
  find_path(MDGAUGE_${name}_INCLUDE ${header})
  set(found ${MDGAUGE_${name}_INCLUDE})
  set(libraries)
  foreach(library IN LISTS ARGN)
    if(MDGAUGE_STATIC)
      set(library lib${library}.a)
    endif()
    find_library(MDGAUGE_${library}_LIBRARY ${library})
    list(APPEND libraries ${MDGAUGE_${library}_LIBRARY})
  endforeach()
  if("${found};${libraries}" MATCHES "NOTFOUND")
    message(FATAL_ERROR "${name} is missing. On Debian or Ubuntu: apt-get install ${package}")
  endif()
  add_library(mdgauge::${name} INTERFACE IMPORTED)
  target_include_directories(mdgauge::${name} INTERFACE ${found})
  target_link_libraries(mdgauge::${name} INTERFACE ${libraries} m)
endfunction()

# Clang makes some OpenMP reductions of calls into libatomic.
if(CMAKE_C_COMPILER_ID STREQUAL Clang)
  target_link_libraries(OpenMP::OpenMP_C INTERFACE atomic)
endif()

mdgauge_find(gsl libgsl-dev gsl/gsl_rng.h gsl gslcblas)
mdgauge_find(fftw libfftw3-dev fftw3.h fftw3)
mdgauge_find(jansson libjansson-dev jansson.h jansson)
mdgauge_find(nettle nettle-dev nettle/sha2.h nettle)
mdgauge_find(zlib zlib1g-dev zlib.h z)
