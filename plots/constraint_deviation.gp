# The deviation of constrained lengths against time.
name = "constraint_deviation"
key_style = "lines"
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    bottom = log_start(y0, y1); top = log_end(y0, y1)
    set xtics linear_step(x1)
    eval exponent_tics("y", bottom, top, plot_height)
    plot [0:x1 > 0 ? x1 : 1] [bottom:top] \
        for [c in members] data index int(c)-1 every ::1 using 1:(log10($2)) with lines linestyle int(c)
}
unset multiplot
