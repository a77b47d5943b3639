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
cell_width = real(width) / columns
left_edge = cell_width * ((p - 1) % columns) + left_margin
right_edge = left_edge - left_margin + cell_width - 0.18
top_edge = height - depth(tier_of(p) - 1) - 0.3
bottom_edge = top_edge - panel_height - row_height * x1 + 0.75
set margins at screen left_edge / width, at screen right_edge / width, \
    at screen bottom_edge / height, at screen top_edge / height

# Labels are placed by hand because the terminals disagree on the width of tic labels.
unset label
set label 1 clip(heading[first], int((cell_width - 0.3) / letter_width)) right noenhanced \
    at screen right_edge / width, (top_edge + 0.12) / height
set label 2 x_name[first] center noenhanced at screen (left_edge + right_edge) / 2 / width, (bottom_edge - 0.32) / height
set label 3 wrap(y_name[first], int((panel_height - 0.3) / letter_width)) center rotate by 90 noenhanced \
    at screen (left_edge - left_margin + 0.1) / width, (top_edge + bottom_edge) / 2 / height
