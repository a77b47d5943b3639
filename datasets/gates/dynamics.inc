# The thin skin has the list rebuilt about every ten steps.
neighbor 0.4 bin
neigh_modify every 1 delay 0 check yes
timestep 0.0007
fix 1 all nve
