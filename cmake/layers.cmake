# Lets `target` include headers of these folders, and of no others: its include path is a tree of links to them.
function(mdgauge_show_folders target)
  set(view ${PROJECT_BINARY_DIR}/views/${target})
  foreach(folder IN LISTS ARGN)
    cmake_path(GET folder PARENT_PATH parent)
    file(MAKE_DIRECTORY ${view}/${parent})
    file(CREATE_LINK ${PROJECT_SOURCE_DIR}/${folder} ${view}/${folder} SYMBOLIC)
  endforeach()
  target_include_directories(${target} PRIVATE ${view} PUBLIC ${PROJECT_SOURCE_DIR}/include)
  # The same objects go into the shared library and into the tests, and may be inlined in both.
  set_target_properties(${target} PROPERTIES POSITION_INDEPENDENT_CODE ON)
  target_compile_options(${target} PRIVATE $<$<COMPILE_LANGUAGE:C>:-fno-semantic-interposition>)
endfunction()

# Makes the library mdgauge_NAME of the C sources in `folder`, whose last name is NAME. It may use the folders in SEES.
function(mdgauge_layer folder)
  cmake_parse_arguments(PARSE_ARGV 1 layer "" "" "SEES;LINKS")
  cmake_path(GET folder FILENAME name)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/${folder}/*.c)
  add_library(mdgauge_${name} STATIC ${sources})
  mdgauge_show_folders(mdgauge_${name} ${folder} ${layer_SEES})
  list(TRANSFORM layer_SEES REPLACE "^(harness/)?(.+)$" "mdgauge_\\2")
  target_link_libraries(mdgauge_${name} PUBLIC ${layer_SEES} ${layer_LINKS})
endfunction()
