# Fills the region `crystal` with one type, takes the atoms off their sites, and heats them.
create_box 1 crystal
create_atoms 1 box
displace_atoms all random 0.17 0.19 0.15 104729 units box
mass 1 41.7
velocity all create 2300 15485863
