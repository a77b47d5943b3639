# Makes some atoms type 2, takes all off their sites, and heats them.
set group all type/fraction 2 0.45 7919
displace_atoms all random 0.17 0.19 0.15 104729 units box
mass 1 26.3
mass 2 41.7
velocity all create 2300 15485863
