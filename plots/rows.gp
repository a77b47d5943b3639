# A named row for each kernel, with a symbol for each back end. The script that loads this one sets `name` and
# `logarithmic`.
key_style = "points"
left_margin = 1.35
panel_width = 3.3
panel_height = 0.8
row_height = 0.14
load "style.gp"
set ytics scale 0 noenhanced
along(value) = logarithmic ? log10(value) : value
do for [p = 1:panels] {
    load "panel.gp"
    unset label 3
    set label 2 y_name[first] noenhanced
    if (logarithmic) {
        y0 = exponent_below(y0); y1 = exponent_above(y1)
        eval exponent_tics("x", y0, y1)
    } else {
        y0 = 0; y1 = greater(100, 1.05 * y1)
        set xtics linear_step(y1 / 1.5)
    }
    # The curves of a row are set a little apart, so that equal values can both be seen.
    shift(m) = 0.45 * (m - (words(members) + 1) / 2.0) / words(members)
    plot [y0:y1] [x1 + 0.6:0.4] \
        for [c in members] data index int(c)-1 every ::1 using (y0):1:ytic(clip(strcol(5), 24)) with points pointtype -1, \
        for [m = 1:words(members)] data index int(word(members, m))-1 every ::1 \
            using (along($2)):($1 + shift(m)):(along($3)):(along($4)) \
            with xerrorbars linestyle int(word(members, m)) linewidth 1
}
unset multiplot
