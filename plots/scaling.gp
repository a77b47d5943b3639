# Speedup over one thread against the number of threads.
name = "scaling"
left_margin = 0.45
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    top = 1.06 * greater(x1, y1)
    set xtics 2**greater(0, ceil(log(x1 / 4.0) / log(2) - 0.01))
    set ytics 2**greater(0, ceil(log(top / 4.3) / log(2)))
    set arrow 1 from 0, 0 to x1, x1 nohead back linecolor rgb "#999999" linewidth 0.8
    plot [0:1.06 * x1] [0:top] \
        for [c in members] data index int(c)-1 every ::1 using 1:2:3:4 with yerrorlines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using 1:2:(star($6)) with labels offset 0.7, 0.2 noenhanced
}
unset multiplot
