# Each kernel under the roof of its device. The curve of style 0 is the roof's ridge, with the two peaks as its text.
name = "roofline"
key_style = "points"
by_point = 1
left_margin = 0.5
right_margin = 0.08
panel_width = 3.3
plot_height = 2.9
filled = 1
load "style.gp"

# A kernel's name goes to the nearest free place around its symbol. Places are boxes, in inches from the axes' corner.
array spot_x[points]; array spot_y[points]
array box_x[points]; array box_y[points]; array box_half[points]
# A name that is not next to its symbol has a line, from the symbol to its tip.
array tip_x[points]; array tip_y[points]
half_line = 0.052
directions = 16
# Level ones are tried first, as they need the least room.
angle_of(d) = 2 * pi / directions * int(word("0 8 4 12 1 15 7 9 2 14 6 10 3 13 5 11", d))
covers(x, y, half, m) = abs(x - spot_x[m]) < half + 0.05 && abs(y - spot_y[m]) < half_line + 0.04
overlaps(x, y, half, m) = abs(x - box_x[m]) < half + box_half[m] + 0.05 && abs(y - box_y[m]) < 2 * half_line
# Whether the line from (ax, ay) to (bx, by) passes through the box around (x, y): no axis separates the two.
cuts(ax, ay, bx, by, x, y, wide, high) = abs(ax + bx - 2 * x) < abs(bx - ax) + 2 * wide && \
    abs(ay + by - 2 * y) < abs(by - ay) + 2 * high && \
    abs((bx - ax) * (y - ay) - (by - ay) * (x - ax)) < abs(bx - ax) * high + abs(by - ay) * wide
roof_at(x) = lesser(spot_y[roof], spot_y[roof] + rise * (x - spot_x[roof]))
crosses_roof(x, y, half) = y + half_line > roof_at(x - half) && y - half_line < roof_at(x + half)
is_outside(x, y, half) = x < half + 0.02 || x + half > plot_width + 0.05 || y < half_line || y > plot_height - half_line
clash(n, m, x, y, half, tx, ty) = spot_x[m] < 0 || m == n ? 0 : \
    3 * (covers(x, y, half, m) || overlaps(x, y, half, m)) + \
    cuts(spot_x[m], spot_y[m], tip_x[m], tip_y[m], x, y, half, half_line) + \
    cuts(spot_x[n], spot_y[n], tx, ty, box_x[m], box_y[m], box_half[m], half_line) + \
    0.3 * cuts(spot_x[n], spot_y[n], tx, ty, spot_x[m], spot_y[m], 0.02, 0.02)
crowding(n) = sum [m = 1:points] 1 / (0.01 + (spot_x[n] - spot_x[m])**2 + (spot_y[n] - spot_y[m])**2)

do for [p = 1:panels] {
    load "panel.gp"
    roof = sum [n = 1:points] (panel[curve_at[n]] == p && style[curve_at[n]] == 0 ? n : 0)
    ridge = log10(x_at[roof]); peak = log10(y_at[roof])
    left = lesser(log10(x0) - 0.3, ridge - 1); right = greater(log10(x1) + 0.35, ridge + 0.6)
    bottom = lesser(log10(y0) - 0.15, peak - ridge + left)
    top = log10(y1) + 0.08 * (log10(y1) - bottom)
    eval exponent_tics("x", left, right, plot_width)
    eval exponent_tics("y", bottom, top, plot_height)
    set arrow 1 from left, peak - ridge + left to ridge, peak nohead linewidth 1 back
    set arrow 2 from ridge, peak to right, peak nohead linewidth 1 back
    rise = plot_height / (top - bottom) / (plot_width / (right - left))
    set label 10 name_at[roof] at ridge - 0.25, peak - 0.25 center rotate by int(atan(rise) * 180 / pi + 0.5) \
        offset -1.3 * sin(atan(rise)), 0.55 * cos(atan(rise)) font small noenhanced
    set label 11 note_at[roof] at right, peak right offset 0, 0.55 font small noenhanced

    # The points of other panels are put far away.
    do for [n = 1:points] {
        spot_x[n] = panel[curve_at[n]] == p ? (log10(x_at[n]) - left) / (right - left) * plot_width : -99
        spot_y[n] = (log10(y_at[n]) - bottom) / (top - bottom) * plot_height
        box_x[n] = -99; box_y[n] = 0; box_half[n] = 0; tip_x[n] = spot_x[n]; tip_y[n] = spot_y[n]
    }
    # The most crowded go first. In later rounds each name moves if the others have left it a better place.
    array crowd[points]; array queue[points]
    do for [n = 1:points] { crowd[n] = crowding(n) + 1e-6 * n }
    do for [n = 1:points] { queue[sum [m = 1:points] (crowd[m] >= crowd[n])] = n }
    do for [turn = 0:3 * points - 1] {
        n = queue[turn % points + 1]
        if (spot_x[n] < 0 || n == roof) { continue }
        caption = clip(name_at[n], 24) . star(noisy_at[n])
        half = 0.44 * width_of(caption)
        least_cost = 1e9
        do for [attempt = 0:7 * directions - 1] {
            reach = 0.05 + 0.1 * (attempt / directions)
            if (reach >= least_cost) { break }
            angle = angle_of(attempt % directions + 1)
            tx = spot_x[n] + reach * cos(angle); ty = spot_y[n] + reach * sin(angle)
            is_upright = abs(cos(angle)) < 0.1
            x = is_upright ? tx : tx + (half + 0.01) * sgn(cos(angle))
            y = ty + half_line * sin(angle) * (is_upright ? 1 : 0.5)
            cost = reach + 20 * is_outside(x, y, half) + 0.8 * crosses_roof(x, y, half) + \
                (sum [m = 1:points] clash(n, m, x, y, half, tx, ty))
            if (cost >= least_cost) { continue }
            least_cost = cost
            box_x[n] = x; box_y[n] = y; box_half[n] = half; tip_x[n] = tx; tip_y[n] = ty
        }
        set label 20 + n caption at graph box_x[n] / plot_width, box_y[n] / plot_height center font small noenhanced front
        unset arrow 20 + n
        if ((tip_x[n] - spot_x[n])**2 + (tip_y[n] - spot_y[n])**2 > 0.01) {
            set arrow 20 + n from graph spot_x[n] / plot_width, spot_y[n] / plot_height \
                to graph tip_x[n] / plot_width, tip_y[n] / plot_height nohead linewidth 0.5 linecolor rgb grey back
        }
    }
    plot [left:right] [bottom:top] \
        for [c in members] data index int(c)-1 every ::1 using (log10($1)):(style[int(c)] ? log10($2) : top + 1) \
            with points linestyle int(c) linewidth 0.9
}
unset multiplot
