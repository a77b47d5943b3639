# The share of atoms whose force error is at least a given size.
name = "force_error"
panel_height = 2.0
load "style.gp"
set logscale xy
set format xy "10^{%T}"
unset mxtics; unset mytics
do for [p = 1:panels] {
    load "panel.gp"
    set xtics decade_step(x0, x1)**(log10(x1 / x0) > 3 ? 2 : 1)
    set ytics decade_step(y0, y1)
    # A symbol marks the worst atom.
    plot [decade_below(x0):decade_above(x1)] [decade_below(y0):1.5] \
        for [c in members] data index int(c)-1 every ::1 using 1:2 with lines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using ($1 == x_most[int(c)] ? $1 : NaN):2 \
            with points linestyle int(c)
}
unset multiplot
