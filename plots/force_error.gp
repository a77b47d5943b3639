# The share of atoms whose force error is at least a given size.
name = "force_error"
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    x0 = exponent_below(x0); x1 = exponent_above(x1); y0 = exponent_below(y0)
    eval exponent_tics("x", x0, x1)
    eval exponent_tics("y", y0, 0)
    # A symbol marks the worst atom.
    plot [x0:x1] [y0:-0.05 * y0] \
        for [c in members] data index int(c)-1 every ::1 using (log10($1)):(log10($2)) with lines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using ($1 == x_most[int(c)] ? log10($1) : NaN):(log10($2)) \
            with points linestyle int(c)
}
unset multiplot
