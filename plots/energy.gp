# Total energy against time.
name = "energy"
key_style = "lines"
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    # Energies are shown in multiples of a power of ten, which keeps the tic labels short.
    power = y1 > y0 ? floor(log10(greater(abs(y0), abs(y1)))) : 0
    unit = 10.0**power
    room = y1 > y0 ? 0.08 * (y1 - y0) : 1
    if (power != 0) { set label 6 sprintf("×10^{%d}", power) at graph 0, 1 right offset -0.6, 0.9 }
    set xtics linear_step(x1 - x0)
    set ytics linear_step((y1 - y0) / unit / 1.3)
    plot [x0:x1 > x0 ? x1 : x0 + 1] [(y0 - room) / unit:(y1 + room) / unit] \
        for [c in members] data index int(c)-1 every ::1 using 1:($2 / unit) with lines linestyle int(c) linewidth 1
}
unset multiplot
