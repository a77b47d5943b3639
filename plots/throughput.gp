# Atom-steps a second against the number of atoms.
name = "throughput"
left_margin = 0.55
load "style.gp"
set logscale xy
set xtics 10; set ytics 10
set format xy "10^{%T}"
do for [p = 1:panels] {
    load "panel.gp"
    plot [decade_below(x0):decade_above(x1)] [decade_below(y0):decade_above(y1)] \
        for [c in members] data index int(c)-1 every ::1 using 1:2:3:4 with yerrorlines linestyle int(c)
}
unset multiplot
