# The share of atoms whose force error is at least a given size.
name = "force_error"
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    left = log_start(x0, x1); right = log_end(x0, x1); bottom = log_start(y0, 1); top = log_end(y0, 1)
    eval exponent_tics("x", left, right, plot_width)
    eval exponent_tics("y", bottom, top, plot_height)
    # A symbol marks the worst atom.
    plot [left:right] [bottom:top] \
        for [c in members] data index int(c)-1 every ::1 using (log10($1)):(log10($2)) with lines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using ($1 == x_most[int(c)] ? log10($1) : NaN):(log10($2)) \
            with points linestyle int(c)
}
unset multiplot
