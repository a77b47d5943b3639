# Places and labels panel p. Sets `members` to its curves' numbers, as words, and x0, x1, y0, y1 to their extent.
members = ""
do for [c = 1:curves] {
    if (panel[c] == p) {
        if (members eq "") { first = c; x0 = x_least[c]; x1 = x_most[c]; y0 = y_least[c]; y1 = y_most[c] }
        members = members . sprintf(" %d", c)
        x0 = lesser(x0, x_least[c]); x1 = greater(x1, x_most[c])
        y0 = lesser(y0, y_least[c]); y1 = greater(y1, y_most[c])
    }
}

# The edges of the axes, in inches from the bottom left corner.
left_edge = left_margin + (plot_width + gap) * ((p - 1) % columns)
right_edge = left_edge + plot_width
top_edge = height - depth(tier_of(p) - 1) - head_height
bottom_edge = top_edge - tier_height[tier_of(p)]
set margins at screen left_edge / width, at screen right_edge / width, \
    at screen bottom_edge / height, at screen top_edge / height

# Labels are placed by hand because the terminals disagree on the width of tic labels.
unset label; unset object; unset arrow
title_x = left_edge + title_indent
title_y = top_edge + head_height - 0.11
if (panels > 1) {
    set label 1 sprintf("{/:Bold (%c)}", 97 + (p - 1) % 26) at screen title_x / width, title_y / height left
    title_x = title_x + 0.21
}
set label 2 clip(heading[first], letters(title_room)) at screen title_x / width, title_y / height left noenhanced
set label 3 clip(remark[first], letters(1.14 * title_room)) font small textcolor rgb grey noenhanced
if (note_below) { set label 3 at screen title_x / width, (title_y - 0.125) / height left }
if (!note_below) { set label 3 at screen right_edge / width, title_y / height right }

# Where x counts rows, it runs downwards, and the one label is that of y.
if (!exists("one_scale") || p + columns > panels) {
    across = row_height > 0 ? y_name[first] : x_name[first]
    overhang = greater(0, width_of(across) / 2 - plot_width / 2 - right_margin + 0.04)
    set label 4 across center noenhanced \
        at screen ((left_edge + right_edge) / 2 - overhang) / width, (bottom_edge - 0.3) / height
}
has_y_axis = !exists("one_scale") || (p - 1) % columns == 0
if (has_y_axis && row_height == 0) {
    set label 5 wrap(y_name[first], letters(plot_height + 0.35)) center rotate by 90 noenhanced \
        at screen (left_edge - left_margin + 0.09) / width, (top_edge + bottom_edge) / 2 / height
}
