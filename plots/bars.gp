# Speedups as bars in named rows: from 0, or from 1 on a logarithmic axis if they pass 10. The script that loads this
# one sets `name`.
key_style = "boxes"
by_point = 1
left_margin = 1.42
panel_width = 3.3
plot_height = 0.02
row_height = 0.27
bar_height = 0.1
load "style.gp"
unset ytics
set grid noytics
set border 1
# All panels have one scale, with room for the number at the end of each bar.
least = 1; most = 1
do for [c = 1:curves] { least = lesser(least, y_least[c]); most = greater(most, y_most[c]) }
logarithmic = most > 10
along(value) = logarithmic ? log10(value) : value
points_left(value) = logarithmic && value < 1
start = logarithmic ? log10(least) : 0
room = (along(most) - start) * 0.38 / (plot_width - (points_left(least) ? 0.76 : 0.38))
left = points_left(least) ? start - room : 0
right = along(most) + room
do for [p = 1:panels] {
    load "panel.gp"
    if (logarithmic) { eval exponent_tics("x", left, right, plot_width) } else { set xtics linear_step(right / 1.3) }
    set arrow from first 0, graph 0 to first 0, graph 1 nohead linewidth 0.7 front
    if (!logarithmic) { set arrow from first 1, graph 0 to first 1, graph 1 nohead linewidth 0.7 dashtype 2 front }
    row = tier_height[tier_of(p)] / x1
    thickness = lesser(0.14, 0.85 * greater(row_height, bar_height * (words(members) + 0.6)) / words(members)) / row
    do for [n = 1:points] {
        c = curve_at[n]
        if (panel[c] != p) { continue }
        # A row's bars are in the order of the key, and centred on it.
        shares_row(m) = panel[curve_at[m]] == p && x_at[m] == x_at[n]
        before = sum [m = 1:points] (shares_row(m) && order(curve_at[m]) < order(c))
        middle = x_at[n] + thickness * (before - ((sum [m = 1:points] shares_row(m)) - 1) / 2.0)
        set object rectangle from 0, middle - 0.46 * thickness to along(y_at[n]), middle + 0.46 * thickness \
            fillcolor rgb colour(c) fillstyle solid noborder back
        set arrow from along(low_at[n]), middle to along(high_at[n]), middle nohead linewidth 0.7 front
        set label 10 + n value_at[n] . star(noisy_at[n]) font small noenhanced front
        if (!points_left(y_at[n])) { set label 10 + n at along(high_at[n]), middle left offset 0.3, 0 }
        if (points_left(y_at[n])) { set label 10 + n at along(low_at[n]), middle right offset -0.3, 0 }
        if (before == 0) {
            y = top_edge - (x_at[n] - 0.5) * row
            set label 10 + points + n clip(name_at[n], letters(left_margin)) right noenhanced \
                at screen (left_edge - 0.06) / width, (y + 0.052) / height
            set label 10 + 2 * points + n clip(note_at[n], letters(1.2 * left_margin)) right noenhanced \
                at screen (left_edge - 0.06) / width, (y - 0.058) / height font small textcolor rgb grey
        }
    }
    plot [left:right] [x1 + 0.5:0.5] NaN
}
unset multiplot
