# The step as a stacked bar of its stages. The curve of style 0 is the whole step, and has the text of each row.
name = "stages"
key_style = "boxes"
by_point = 1
left_margin = 0.92
right_margin = 0.58
panel_width = 3.3
plot_height = 0.02
row_height = 0.27
load "style.gp"
unset ytics
unset grid
set border 1
right = 100
do for [c = 1:curves] { right = greater(right, y_most[c]) }
set xtics linear_step(right / 1.3)
# The colours on which a number is easier to read in black.
is_light(c) = style[c] >= 5 && style[c] <= 7
do for [p = 1:panels] {
    load "panel.gp"
    set arrow from first 100, graph 0 to first 100, graph 1 nohead linewidth 0.7 dashtype 2 back
    row = tier_height[tier_of(p)] / x1
    half = 0.09 / row
    do for [n = 1:points] {
        c = curve_at[n]
        if (panel[c] != p) { continue }
        y = top_edge - (x_at[n] - 0.5) * row
        if (style[c] == 0) {
            set label 10 + n value_at[n] . star(noisy_at[n]) right noenhanced \
                at screen (right_edge + right_margin - 0.08) / width, y / height
            set label 10 + points + n clip(name_at[n], letters(left_margin)) right noenhanced \
                at screen (left_edge - 0.06) / width, (y + 0.052) / height
            set label 10 + 2 * points + n note_at[n] right noenhanced \
                at screen (left_edge - 0.06) / width, (y - 0.058) / height font small textcolor rgb grey
            continue
        }
        set object rectangle from low_at[n], x_at[n] - half to high_at[n], x_at[n] + half \
            fillcolor rgb colour(c) fillstyle solid border rgb "white" linewidth 0.4 front
        share = y_at[n] / right * plot_width > 0.14 ? sprintf("%.0f", y_at[n]) : ""
        set label 10 + n share . star(noisy_at[n]) at (low_at[n] + high_at[n]) / 2, x_at[n] center noenhanced front \
            font small textcolor rgb (is_light(c) ? "black" : "white")
    }
    plot [0:right] [x1 + 0.5:0.5] NaN
}
unset multiplot
