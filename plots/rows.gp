# A named row for each kernel, with a symbol for each back end. The script that loads this one sets `name`,
# `logarithmic` and `left_margin`.
key_style = "points"
panel_width = 3.3
plot_height = 0.05
row_height = 0.14
load "style.gp"
set ytics scale 0 noenhanced
along(value) = logarithmic ? log10(value) : value
do for [p = 1:panels] {
    load "panel.gp"
    if (logarithmic) {
        left = log_start(y0, y1); right = log_end(y0, y1)
        eval exponent_tics("x", left, right, plot_width)
    } else {
        left = 0; right = greater(100, 1.05 * y1)
        set xtics linear_step(right / 1.2)
    }
    # The curves of a row are set a little apart, so that equal values can both be seen.
    shift(m) = 0.45 * (m - (words(members) + 1) / 2.0) / words(members)
    plot [left:right] [x1 + 0.6:0.4] \
        for [c in members] data index int(c)-1 every ::1 using (left):1:ytic(clip(strcol(5), letters(left_margin))) \
            with points pointtype -1, \
        for [m = 1:words(members)] data index int(word(members, m))-1 every ::1 \
            using (along($2)):($1 + shift(m)):(along($3)):(along($4)) \
            with xerrorbars linestyle int(word(members, m)) linewidth 1, \
        for [m = 1:words(members)] data index int(word(members, m))-1 every ::1 \
            using (along($2)):($1 + shift(m)):(star($6)) with labels offset 0.7, 0.1 noenhanced
}
unset multiplot
