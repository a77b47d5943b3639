# A measurement in each record against its date. Style 1 is the records, 2 the fitted level and 3 the change points.
name = "history"
key_style = "history"
panel_width = 3.3
plot_height = 1.2
left_margin = 0.7
right_margin = 0.2
load "style.gp"
# x is in days since 1970. Tics are a round number of minutes, hours, days or weeks apart.
array spacings[12] = [1 / 1440.0, 1 / 144.0, 1 / 24.0, 0.125, 0.5, 1, 2, 7, 14, 28, 91, 364]
spacing(days, n) = n > 12 ? 364 * ceil(days / 1456) : days / spacings[n] < (plot_width > 3 ? 7.5 : 4.5) ? spacings[n] : spacing(days, n + 1)
date(day, format) = strftime(format, floor(day * 86400 + 0.5))
date_tics(day, last, step) = sprintf("'%s' %.6f", date(day, step < 1 ? "%H:%M" : step < 91 ? "%d %b" : "%b %Y"), day) . \
    (day + step > last ? "" : ", " . date_tics(day + step, last, step))
do for [p = 1:panels] {
    load "panel.gp"
    days = greater(x1 - x0, spacings[1])
    step = spacing(days, 1)
    eval "set xtics (" . date_tics(step * ceil(x0 / step), x0 + days, step) . ")"
    span = date(x0, "%F") eq date(x1, "%F") ? date(x0, "%F") : date(x0, "%F") . " to " . date(x1, "%F")
    set label 4 span . " (" . x_name[first] . ")" noenhanced
    # At least a few per cent are shown, so that a quiet series looks quiet.
    room = greater(0.1 * (y1 - y0), y1 > 0 ? 0.01 * y1 : 1)
    y0 = y0 - room; y1 = y1 + 2 * room
    set ytics linear_step((y1 - y0) / 1.3)
    # Changes too near each other for their labels get none.
    labelled = x0 - days
    label_of(day, text) = day - labelled < days / 6 ? "" : (labelled = day, text)
    is(c, wanted, value) = style[int(c)] == wanted ? value : NaN
    plot [x0 - 0.03 * days:x0 + 1.03 * days] [y0:y1] \
        for [c in members] data index int(c)-1 every ::1 using 1:(is(c, 3, y0)):(0):(0.85 * (y1 - y0)) \
            with vectors nohead linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using 1:(is(c, 2, $2)) with lines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using 1:(is(c, 1, $2)) with points linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using 1:2:(star($6)) with labels offset 0.6, 0.2 noenhanced, \
        for [c in members] data index int(c)-1 every ::1 \
            using (lesser($1, x0 + 0.98 * days)):(is(c, 3, y1 - 0.05 * (y1 - y0))):(style[int(c)] == 3 ? label_of($1, strcol(5)) : "") \
            with labels noenhanced
}
unset multiplot
