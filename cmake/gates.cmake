# A test for each built-in case, gate, back end and precision, on the case's quick sizes: CASE/GATE/BACKEND/PRECISION.
# tests/test_cli.py holds this list against `mdgauge list`.
set(gates forces pairs gradient invariance energy constraints ensemble known)

# Sets `result` to the atom counts, joined by commas, of the sizes of `case` (a JSON object) in the quick suite.
# With TIMED, only of those that the suite times.
function(mdgauge_quick_sizes result case)
  set(quick)
  string(JSON count LENGTH "${case}" sizes)
  foreach(number RANGE 1 ${count})
    math(EXPR size "${number} - 1")
    string(JSON suites ERROR_VARIABLE absent GET "${case}" sizes ${size} suites)
    string(JSON timed ERROR_VARIABLE absent GET "${case}" sizes ${size} timed)
    if(suites MATCHES "\"quick\"" AND (timed OR NOT "TIMED" IN_LIST ARGN))
      string(JSON atoms GET "${case}" sizes ${size} atoms)
      list(APPEND quick ${atoms})
    endif()
  endforeach()
  list(JOIN quick "," quick)
  set(${result} "${quick}" PARENT_SCOPE)
endfunction()

set(index_path ${PROJECT_SOURCE_DIR}/datasets/index.json)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${index_path})
file(READ ${index_path} index)
string(JSON case_count LENGTH "${index}" cases)
foreach(number RANGE 1 ${case_count})
  math(EXPR position "${number} - 1")
  string(JSON case GET "${index}" cases ${position})
  string(JSON name GET "${case}" name)
  mdgauge_quick_sizes(sizes "${case}")
  if(NOT sizes)
    continue()
  endif()
  foreach(gate IN LISTS gates)
    set(check mdgauge check ${name} --atoms ${sizes} --gate ${gate} --cdash)
    mdgauge_test(${name}/${gate}/ref/double cpu ${check} --backend ref --precision double)
    mdgauge_test(${name}/${gate}/gpu/mixed gpu ${check} --backend gpu --precision mixed)
    mdgauge_test(${name}/${gate}/gpu/double gpu ${check} --backend gpu --precision double)
  endforeach()
  mdgauge_quick_sizes(sizes "${case}" TIMED)
  if(sizes)
    mdgauge_test(${name}/timing/gpu/mixed "gpu;timing" mdgauge bench ${name} --atoms ${sizes} --gate forces --cdash
                 --backend gpu --precision mixed --time-limit 1)
  endif()
endforeach()

mdgauge_test(silicon/timing/ref/double "cpu;timing" mdgauge bench silicon --atoms 512 --gate forces --cdash
             --backend ref --time-limit 0.5)
