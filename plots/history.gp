# A measurement in each record against its date. Style 1 is the records, 2 the fitted level and 3 the change points.
name = "history"
key_style = "history"
panel_width = 3.3
panel_height = 1.9
left_margin = 0.78
load "style.gp"
do for [p = 1:panels] {
    load "panel.gp"
    days = x1 > 0 ? x1 : 1
    # At least a few per cent are shown, so that a quiet series looks quiet.
    room = greater(0.1 * (y1 - y0), y1 > 0 ? 0.01 * y1 : 1)
    y0 = y0 - room; y1 = y1 + 2 * room
    set xtics linear_step(days / 1.5)
    set ytics linear_step((y1 - y0) / 1.3)
    # Changes too near each other for their labels get none.
    labelled = -days
    label_of(day, text) = day - labelled < days / 6 ? "" : (labelled = day, text)
    is(c, wanted, value) = style[int(c)] == wanted ? value : NaN
    plot [-0.03 * days:1.03 * days] [y0:y1] \
        for [c in members] data index int(c)-1 every ::1 using 1:(is(c, 3, y0)):(0):(0.85 * (y1 - y0)) \
            with vectors nohead linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using 1:(is(c, 2, $2)) with lines linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 using 1:(is(c, 1, $2)) with points linestyle int(c), \
        for [c in members] data index int(c)-1 every ::1 \
            using (lesser($1, 0.98 * days)):(is(c, 3, y1 - 0.05 * (y1 - y0))):(style[int(c)] == 3 ? label_of($1, strcol(5)) : "") \
            with labels noenhanced
}
unset multiplot
