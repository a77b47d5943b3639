# Time of each kernel, as bars that run across the page so that their names can be read.
name = "kernels"
key_style = "none"
left_margin = 1.15
panel_width = 3.3
stats name . ".dat" every ::1 using 1 nooutput
panel_height = 0.9 + 0.16 * STATS_max
load "style.gp"
unset grid
set grid xtics linetype 1 linecolor rgb "#DDDDDD" linewidth 0.6
set ytics scale 0 noenhanced
figure(value) = value >= 100 ? sprintf("%.0f", value) : sprintf("%.3g", value)
do for [p = 1:panels] {
    load "panel.gp"
    unset label 3
    set label 2 y_name[first] noenhanced
    # The longest bar leaves room for its number.
    reach = y1 > 0 ? 1.25 * y1 : 1
    set xtics linear_step(reach / 1.25)
    plot [0:reach] [x1 + 0.6:0.4] \
        data index first-1 every ::1 using 2:1:(0):2:($1 - 0.35):($1 + 0.35):ytic(clip(strcol(5), 18)) \
            with boxxyerror linestyle first dashtype solid linewidth 0.6 fillstyle solid 0.4, \
        data index first-1 every ::1 using 2:1:3:4 with xerrorbars linecolor "black" pointtype -1, \
        data index first-1 every ::1 using 4:1:(figure($2)) with labels left offset 0.5, 0
}
unset multiplot
