# find_package(mdgauge) gives the program mdgauge::mdgauge, the headers mdgauge::plugin, mdgauge_add_gates(),
# and, unless the build is the portable one, mdgauge::library.
include("${CMAKE_CURRENT_LIST_DIR}/mdgauge-targets.cmake")
include("${CMAKE_CURRENT_LIST_DIR}/mdgauge-add-gates.cmake")
