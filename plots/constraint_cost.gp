# What LINCS loses against what it costs: a curve for each number of iterations, and a point for each order.
name = "constraint_cost"
panel_height = 2.0
load "style.gp"
# The axis is linear in the exponent: on a logarithmic axis gnuplot 5.4 hangs when tics are many decades apart.
set format y "10^{%.0f}"
do for [p = 1:panels] {
    load "panel.gp"
    y0 = log10(decade_below(y0)); y1 = log10(decade_above(y1))
    set xtics linear_step(x1)
    set ytics greater(1, linear_step(y1 - y0))
    plot [0:1.08 * x1] [y0:y1] \
        for [c in members] data index int(c)-1 every ::1 using 1:(log10($2)) with linespoints linestyle int(c)
}
unset multiplot
