# Back ends that were timed by turns: a row for each in each stage, with its time over the fastest's.
name = "ranking"
key_style = "points"
left_margin = !exists("width") || width >= 4 ? 2.1 : 1.7
panel_width = 7
plot_height = 0.1
row_height = 0.15
load "style.gp"
set ytics scale 0 noenhanced
# Ratios near 1 need a linear axis, and a GPU beside a CPU a logarithmic one.
along(value) = logarithmic ? log10(value) : value
do for [p = 1:panels] {
    load "panel.gp"
    logarithmic = y1 > 10
    if (logarithmic) {
        left = log_start(y0, y1); right = log_end(y0, y1)
        eval exponent_tics("x", left, right, plot_width)
    } else {
        room = 0.06 * greater(y1 - y0, 0.01)
        left = y0 - room; right = y1 + room
        set xtics linear_step((right - left) * (width < 4 ? 1.3 : 0.6))
    }
    set arrow 1 from first along(1), graph 0 to first along(1), graph 1 nohead linecolor rgb "#777777" linewidth 0.8 back
    plot [left:right] [x1 + 0.6:0.4] \
        for [c in members] data index int(c)-1 every ::1 \
            using (along($2)):1:(along($3)):(along($4)):ytic(clip(strcol(5), letters(left_margin))) \
            with xerrorbars linestyle int(c) linewidth 1, \
        for [c in members] data index int(c)-1 every ::1 using (along($2)):1:(star($6)) \
            with labels offset 0.7, 0.1 noenhanced
}
unset multiplot
