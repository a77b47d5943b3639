# Opens a gap in the crystal, and puts a lone atom and a pair in it.
change_box all z delta 0 11 units box
variable top equal zhi-6
create_atoms 1 single 6.1 3.2 ${top} remap yes units box
create_atoms 1 single 12.3 7.4 ${top} remap yes units box
create_atoms 1 single 14.1 8.5 $(v_top+0.7) remap yes units box
