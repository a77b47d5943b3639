# The share of atoms whose force error is at least a given size.
name = "force_error"
panel_height = 2.0
load "style.gp"
# The axes are linear in the exponent: on a logarithmic axis gnuplot 5.4 hangs when tics are many decades apart.
set format xy "10^{%.0f}"
do for [p = 1:panels] {
    load "panel.gp"
    x0 = log10(decade_below(x0)); x1 = log10(decade_above(x1)); y0 = log10(decade_below(y0))
    set xtics greater(1, linear_step(x1 - x0))
    set ytics greater(1, linear_step(-y0))
    # A symbol marks the worst atom.
    plot [x0:x1] [y0:-0.05 * y0] \
        for [c in members] data index int(c)-1 every ::1 using (log10($1)):(log10($2)) with lines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using ($1 == x_most[int(c)] ? log10($1) : NaN):(log10($2)) \
            with points linestyle int(c)
}
unset multiplot
