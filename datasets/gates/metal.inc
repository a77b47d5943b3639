# A strained body-centred cell of two atoms, about 3 angstroms wide, and sheared unless `tilt` is 0.
# The region `crystal` holds whole cells; the three digits of `cells` count them along each edge, and must not rise.
variable cells index 654
variable tilt index 1
variable nx equal floor(v_cells/100)
variable ny equal floor(v_cells/10)-10*v_nx
variable nz equal v_cells-100*v_nx-10*v_ny
variable xy equal 0.375*v_tilt
variable xz equal -0.25*v_tilt
variable yz equal 0.3125*v_tilt
units metal
lattice custom 1.0 a1 3 0 0 a2 ${xy} 2.875 0 a3 ${xz} ${yz} 3.25 basis 0.25 0.25 0.25 basis 0.75 0.75 0.75
region crystal prism 0 $(3*v_nx) 0 $(2.875*v_ny) 0 $(3.25*v_nz) $(v_xy*v_ny) $(v_xz*v_nz) $(v_yz*v_nz) units box
