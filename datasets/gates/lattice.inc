# A strained primitive cell of diamond: two atoms, triclinic, about 3.1 angstroms between opposite faces.
# The region `crystal` holds whole cells; the three digits of `cells` count them along each edge, and must not rise.
variable nx equal floor(v_cells/100)
variable ny equal floor(v_cells/10)-10*v_nx
variable nz equal v_cells-100*v_nx-10*v_ny
units metal
atom_style atomic
lattice custom 1.0 a1 3.75 0 0 a2 1.8125 3.375 0 a3 1.75 1.125 3.1875 basis 0.125 0.125 0.125 basis 0.375 0.375 0.375
region crystal prism 0 $(3.75*v_nx) 0 $(3.375*v_ny) 0 $(3.1875*v_nz) $(1.8125*v_ny) $(1.75*v_nz) $(1.125*v_nz) units box
