# Curves with error bars on two logarithmic axes. The script that loads this one sets `name`, and may set `no_bars`.
if (exists("one_scale")) {
    narrow = exists("width") && width < 4
    left_margin = 0.5
    right_margin = narrow ? 0.1 : 0.16
    panel_width = narrow ? 1.6 : 2.3
    plot_height = narrow ? 1.2 : 1.5
}
load "style.gp"
if (exists("no_bars")) { set errorbars 0 }
do for [p = 1:panels] {
    load "panel.gp"
    if (exists("one_scale")) {
        do for [c = 1:curves] {
            x0 = lesser(x0, x_least[c]); x1 = greater(x1, x_most[c])
            y0 = lesser(y0, y_least[c]); y1 = greater(y1, y_most[c])
        }
    }
    left = log_start(x0, x1); right = log_end(x0, x1); bottom = log_start(y0, y1); top = log_end(y0, y1)
    eval exponent_tics("x", left, right, plot_width)
    unlabelled = !has_y_axis
    eval exponent_tics("y", bottom, top, plot_height)
    unlabelled = 0
    plot [left:right] [bottom:top] \
        for [c in members] data index int(c)-1 every ::1 \
            using (log10($1)):(log10($2)):(log10($3)):(log10($4)) with yerrorlines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using (log10($1)):(log10($2)):(star($6)) \
            with labels offset 0.7, 0.2 noenhanced
}
unset multiplot
