# Fills the region `crystal` with three types, takes the atoms off their sites, and heats them.
create_box 3 crystal
create_atoms 1 box
set group all type/fraction 3 0.5 1299709
set group all type/fraction 2 0.33 7919
displace_atoms all random 0.17 0.19 0.15 104729 units box
mass 1 41.7
mass 2 26.3
mass 3 58.1
velocity all create 2300 15485863
