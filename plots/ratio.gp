# A ratio with error bars against a logarithmic x. The script that loads this one sets `name`.
left_margin = 0.55
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    x0 = exponent_below(x0); x1 = exponent_above(x1)
    eval exponent_tics("x", x0, x1)
    set ytics linear_step(y1 / 1.2)
    plot [x0:x1] [0:y1 > 0 ? 1.1 * y1 : 1] \
        for [c in members] data index int(c)-1 every ::1 using (log10($1)):2:3:4 with yerrorlines linestyle int(c)
}
unset multiplot
