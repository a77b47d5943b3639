# Back ends that were timed by turns: a row for each in each stage, with its time over the fastest's.
name = "ranking"
key_style = "points"
left_margin = !exists("width") || width >= 4 ? 2.4 : 2.0
panel_width = 7
panel_height = 0.85
row_height = 0.15
load "style.gp"
set ytics scale 0 noenhanced
# Ratios near 1 need a linear axis, and a GPU beside a CPU a logarithmic one.
along(value) = logarithmic ? log10(value) : value
do for [p = 1:panels] {
    load "panel.gp"
    unset label 3
    set label 2 y_name[first] right noenhanced at screen right_edge / width, (bottom_edge - 0.32) / height
    logarithmic = y1 > 10
    if (logarithmic) {
        y0 = log10(y0) - 0.05 * log10(y1); y1 = exponent_above(y1)
        eval exponent_tics("x", floor(y0), y1)
    } else {
        room = 0.06 * greater(y1 - y0, 0.01)
        y0 = y0 - room; y1 = y1 + room
        set xtics linear_step((y1 - y0) * (width < 4 ? 1.3 : 0.6))
    }
    set arrow 1 from first along(1), graph 0 to first along(1), graph 1 nohead linecolor rgb "#777777" linewidth 0.8 back
    plot [y0:y1] [x1 + 0.6:0.4] \
        for [c in members] data index int(c)-1 every ::1 \
            using (along($2)):1:(along($3)):(along($4)):ytic(clip(strcol(5), int(13 * left_margin))) \
            with xerrorbars linestyle int(c) linewidth 1
}
unset multiplot
