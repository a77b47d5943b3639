# Speedup over the reference against the number of atoms.
name = "speedup"
left_margin = 0.55
load "style.gp"
set logscale x
set xtics 10
set format x "10^{%T}"
do for [p = 1:panels] {
    load "panel.gp"
    set ytics linear_step(y1 / 1.5)
    plot [decade_below(x0):decade_above(x1)] [0:y1 > 0 ? 1.1 * y1 : 1] \
        for [c in members] data index int(c)-1 every ::1 using 1:2:3:4 with yerrorlines linestyle int(c)
}
unset multiplot
