# Curves with error bars on two logarithmic axes. The script that loads this one sets `name`, and may set
# `one_scale`, which gives all panels the same y axis, and `no_bars`.
load "style.gp"
if (exists("no_bars")) { set errorbars 0 }
do for [p = 1:panels] {
    load "panel.gp"
    if (exists("one_scale")) { do for [c = 1:curves] { y0 = lesser(y0, y_least[c]); y1 = greater(y1, y_most[c]) } }
    x0 = exponent_below(x0); x1 = exponent_above(x1); y0 = exponent_below(y0); y1 = exponent_above(y1)
    eval exponent_tics("x", x0, x1)
    eval exponent_tics("y", y0, y1)
    plot [x0:x1] [y0 - 0.03 * (y1 - y0):y1] for [c in members] data index int(c)-1 every ::1 \
        using (log10($1)):(log10($2)):(log10($3)):(log10($4)) with yerrorlines linestyle int(c)
}
unset multiplot
