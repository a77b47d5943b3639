# Speedup over the reference against the number of atoms.
name = "speedup"
left_margin = 0.55
load "style.gp"
set logscale x
set format x "10^{%T}"
do for [p = 1:panels] {
    load "panel.gp"
    step = linear_step(y1)
    set xtics decade_step(x0, x1)
    set ytics step
    plot [decade_below(x0):decade_above(x1)] [0:step * ceil(1.04 * y1 / step + 1e-9)] \
        for [c in members] data index int(c)-1 every ::1 using 1:2:3:4 with yerrorlines linestyle int(c)
}
unset multiplot
