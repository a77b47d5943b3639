# What all figures share. A figure's script sets `name`, loads this file, and then for each panel p loads panel.gp and
# plots. This file reads NAME.dat, opens the image, and draws the key.
#
# From the command line, as in gnuplot -e "image='pdf'; width=3.3" speedup.gp:
#   image         svg, png or pdf
#   width         in inches; under 4, the panels that would not fit on a page are left out
#   suffix        of the image's name, before its extension
#   piped         if set, the image goes to standard output
# From a figure's script, with lengths in inches:
#   plot_height   of a panel's axes
#   row_height    what each unit of x adds to that, where x counts rows
#   bar_height    what each curve of a panel needs of a row
#   panel_width   the least, with margins
#   left_margin   room for the y axis, and right_margin
#   one_scale     if set, the panels share their y axis
#   key_style     "both", "lines", "points", "boxes", or "history" for points in style 1 and lines in the others
#   filled        if set, all symbols are solid
#   by_point      if set, the points are read into arrays too
#
# Text from the data stays in string variables and is drawn with noenhanced, so it is neither run nor taken as markup.
if (!exists("image")) { image = "svg" }
if (!exists("width")) { width = 7.0 }
if (!exists("plot_height")) { plot_height = 1.4 }
if (!exists("left_margin")) { left_margin = 0.66 }
if (!exists("right_margin")) { right_margin = 0.14 }
if (!exists("key_style")) { key_style = "both" }
if (!exists("row_height")) { row_height = 0 }
if (!exists("bar_height")) { bar_height = 0 }
if (!exists("suffix")) { suffix = "" }
set encoding utf8
data = name . ".dat"
lesser(a, b) = a < b ? a : b
greater(a, b) = a > b ? a : b

# The curves. Rows after a block's first are its points, which `every ::1` picks.
stats data using 1 nooutput
curves = STATS_blocks
rows = STATS_records
array panel[curves]; array style[curves]; array heading[curves]; array legend[curves]
array x_name[curves]; array y_name[curves]; array remark[curves]; array place[curves]
array x_least[curves]; array x_most[curves]; array y_least[curves]; array y_most[curves]
panels = 0
any_noisy = 0
do for [c = 1:curves] {
    stats data index c-1 every ::0::0 using (panel[c] = int($1), style[c] = int($2), heading[c] = strcol(3), \
        legend[c] = strcol(4), x_name[c] = strcol(5), y_name[c] = strcol(6), remark[c] = strcol(7), \
        place[c] = int($8), 0) nooutput
    stats data index c-1 every ::1 using (any_noisy = any_noisy || $6 > 0, $1) nooutput
    x_least[c] = STATS_min; x_most[c] = STATS_max
    stats data index c-1 every ::1 using 3 nooutput
    y_least[c] = STATS_min
    stats data index c-1 every ::1 using 4 nooutput
    y_most[c] = STATS_max
    panels = greater(panels, panel[c])
}

if (exists("by_point")) {
    array curve_at[rows]; array x_at[rows]; array y_at[rows]; array low_at[rows]; array high_at[rows]
    array name_at[rows]; array noisy_at[rows]; array note_at[rows]; array value_at[rows]
    points = 0
    do for [c = 1:curves] {
        stats data index c-1 every ::1 using (points = points + 1, curve_at[points] = c, x_at[points] = $1, \
            y_at[points] = $2, low_at[points] = $3, high_at[points] = $4, name_at[points] = strcol(5), \
            noisy_at[points] = $6, note_at[points] = strcol(7), value_at[points] = strcol(8), 0) nooutput
    }
}

# Breaks text at spaces into lines of at most n characters, and cuts short a word that is longer.
last_space(text, n) = n < 1 ? 0 : text[n:n] eq " " ? n : last_space(text, n - 1)
wrap(text, n) = strlen(text) <= n ? text : wrap_at(text, n, last_space(text, n + 1))
wrap_at(text, n, at) = at ? text[1:at-1] . "\n" . wrap(text[at+1:*], n) : clip(text, n)
clip(text, n) = strlen(text) <= n ? text : text[1:n/2-1] . "…" . text[strlen(text)-n/2+1:*]
line_count(text) = strstrt(text, "\n") ? 1 + line_count(text[strstrt(text, "\n")+1:*]) : 1
star(is_noisy) = is_noisy > 0 ? "*" : ""

# Sizes in inches, for 8-point type. Notes are in 7-point type, and grey.
line_height = 0.14
letter_width = 0.056
letters(inches) = int(inches / letter_width)
width_of_letter(letter) = strstrt(" ,.:-()/fijlrtI", letter) ? 0.032 : \
    strstrt("ABCDEFGHKLMNOPQRSTUVWXYZmw", letter) ? 0.08 : 0.061
width_of(text) = sum [i = 1:strlen(text)] width_of_letter(text[i:i])
small = "Helvetica,7"
grey = "#555555"

# The key lies above the panels, with an entry for each different label.
order(c) = ((place[c] * 1000.0 + style[c] % 1000) * 1000 + style[c] / 1000) * curves + c
array sorted[curves]
do for [c = 1:curves] { sorted[sum [b = 1:curves] (order(b) <= order(c))] = c }
sample_width = key_style eq "points" || key_style eq "boxes" ? 0.1 : 0.3
entry_width(c) = sample_width + 0.2 + width_of(legend[c])
entries = ""
key_lines = 1
key_letters = letters(width - 0.25 - sample_width)
do for [n = 1:curves] {
    c = sorted[n]
    if (legend[c] ne "" && (sum [b = 1:c] (legend[b] eq legend[c])) == 1) {
        entries = entries . sprintf(" %d", c)
        key_lines = greater(key_lines, line_count(wrap(legend[c], key_letters)))
    }
}
entry(e) = int(word(entries, e))
# The fewest rows in which the columns fit, each as wide as its widest entry.
array column_x[words(entries) + 1]
do for [attempt = 1:greater(1, words(entries))] {
    key_rows = attempt
    x = 0.06; right = x
    do for [e = 1:words(entries)] {
        if ((e - 1) % key_rows == 0) { x = right }
        column_x[e] = x
        right = greater(right, x + entry_width(entry(e)))
    }
    if (right < width + 0.1) { break }
}
key_height = line_height * key_lines * key_rows + 0.08
foot_height = any_noisy ? line_height : 0

# The panels lie in tiers, each as high as the highest of its panels.
if (!exists("panel_width")) { panel_width = panels == 3 || panels > 4 ? 2.3 : 3.3 }
columns = greater(1, lesser(panels, int(width / panel_width)))
if (panels == 4 && columns == 3) { columns = 2 }
gap = exists("one_scale") ? right_margin : left_margin + right_margin
plot_width = (width - left_margin - right_margin - (columns - 1) * gap) / columns
# Titles start above the row names where x counts rows. Notes take a second line if one does not fit beside its title.
title_indent = row_height > 0 ? 0.04 - left_margin : 0
title_room = plot_width - title_indent - (panels > 1 ? 0.21 : 0) + right_margin / 2
note_below = 0
do for [c = 1:curves] {
    note_below = note_below || (remark[c] ne "" && width_of(heading[c] . remark[c]) + 0.1 > title_room)
}
head_height = 0.22 + 0.12 * note_below
axis_height = exists("one_scale") ? 0.24 : 0.4
tier_of(p) = (p - 1) / columns + 1
curves_in(p) = sum [b = 1:curves] (panel[b] == p)
array tier_height[tier_of(panels)]
do for [t = 1:tier_of(panels)] { tier_height[t] = plot_height }
do for [c = 1:curves] {
    t = tier_of(panel[c])
    row = greater(row_height, bar_height * (curves_in(panel[c]) + 0.6))
    tier_height[t] = greater(tier_height[t], plot_height + row * x_most[c])
}
depth(tiers) = key_height + (sum [t = 1:tiers] (head_height + tier_height[t] + axis_height))
while (width < 4 && panels > 1 && depth(tier_of(panels)) > 9) { panels = panels - 1 }
height = depth(tier_of(panels)) + 0.4 - axis_height + foot_height

if (image eq "pdf") { set terminal pdfcairo size width, height font "Helvetica,8" fontscale 0.75 background "white" }
if (image eq "png") {
    set terminal pngcairo size 300 * width, 300 * height font "Helvetica,8" fontscale 3.125 linewidth 4 pointscale 4 \
        background "white"
}
if (image eq "svg") {
    set terminal svg size 72 * width, 72 * height dynamic font "Helvetica,8" linewidth 0.7 background "white"
}
if (!exists("piped")) { set output name . suffix . "." . image }

# Okabe and Ito's seven colours, then five of Paul Tol's and a grey: the colour-blind can tell them apart. Dashes and
# symbols differ too, for print in grey. A style's thousands count the curves that share a colour.
array colours[12] = ["#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00", "#56B4E9", "#882255", \
    "#999933", "#888888", "#332288", "#44AA99"]
array symbols[11] = [7, 4, 9, 12, 6, 5, 8, 13, 10, 11, 14]
array dashes[5] = [1, 2, 3, 4, 5]
colour(c) = colours[(style[c] % 1000 + 11) % 12 + 1]
do for [c = 1:curves] {
    n = greater(0, style[c] % 1000 - 1)
    part = style[c] / 1000
    set style line c linecolor rgb colour(c) linewidth 1.2 dashtype dashes[(n + part) % 5 + 1] \
        pointtype symbols[(n + 3 * part) % 11 + 1] pointsize (image eq "svg" ? 0.55 : 0.5)
    if (exists("filled")) { set style line c pointtype 5 + 2 * (place[c] % 5) }
    if (key_style eq "history") { set style line c dashtype 1 + (n == 2) linewidth 1 pointsize 0.3 }
}

set multiplot
unset key; unset border; unset tics
set margins at screen 0, at screen 1, at screen 0, at screen 1
do for [e = 1:words(entries)] {
    c = entry(e)
    x = column_x[e]
    y = (height - 0.04 - line_height * (0.5 + key_lines * ((e - 1) % key_rows))) / height
    shown = key_style ne "history" ? key_style : style[c] == 1 ? "points" : "lines"
    if (shown eq "lines" || shown eq "both") {
        set arrow from screen x / width, y rto screen sample_width / width, 0 nohead linestyle c
    }
    if (shown eq "points" || shown eq "both") { set label "" at screen (x + sample_width / 2) / width, y point linestyle c }
    if (shown eq "boxes") {
        set object rectangle center screen (x + 0.05) / width, y size screen 0.1 / width, 0.08 / height \
            fillcolor rgb colour(c) fillstyle solid noborder
    }
    set label wrap(legend[c], key_letters) at screen (x + sample_width + 0.05) / width, y left noenhanced
}
if (any_noisy) {
    set label "* noisy: interquartile range over 25% of the median" at screen 0.06 / width, 0.08 / height \
        left noenhanced font small textcolor rgb grey
}
plot [0:1] [0:1] NaN
unset arrow; unset label; unset object

set border 3 linewidth 0.7
# Marks are sized in the terminal's own units.
mark = image eq "png" ? 1.4 : image eq "pdf" ? 0.7 : 0.5
set xtics nomirror out scale mark, mark / 2 offset 0, (image eq "svg" ? 0.45 : 0.3)
set ytics nomirror out scale mark, mark / 2 offset 0.4, 0
set grid back linetype 1 linecolor rgb "#E2E2E2" linewidth 0.5
set errorbars mark dashtype solid

# The tic spacing of a linear axis.
round_up(value, power) = power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10)
linear_step(span) = span > 0 ? round_up(span / 4.0, 10.0**floor(log10(span / 4.0))) : 1

# A logarithmic axis is drawn as one that is linear in the exponent, because gnuplot 5.4 hangs on its own when tics are
# many decades apart. Its ends leave a little room around the values a to b, and are a decade apart at least.
# Powers of ten have no labels between them, so a short axis of those is widened to hold two.
log_room(a, b) = greater(0.07 * (log10(b) - log10(a)), (1.04 - log10(b) + log10(a)) / 2)
is_sparse(a, b) = !is_plain(log10(a) - log_room(a, b), log10(b) + log_room(a, b)) && b < 100 * a
log_start(a, b) = is_sparse(a, b) ? floor(log10(a)) - 0.08 : log10(a) - log_room(a, b)
log_end(a, b) = is_sparse(a, b) ? floor(log10(b)) + 1.08 : log10(b) + log_room(a, b)
# exponent_tics gives the command that marks axis "x" or "y", of so many inches, between the exponents a and b. On a
# short axis of plain numbers, 2 and 5 have labels too. While `unlabelled` is set, no tic has one.
unlabelled = 0
is_plain(a, b) = a > -2.3 && b < 4
tic_text(m, e, a, b) = unlabelled ? "" : is_plain(a, b) ? sprintf("%g", m * 10.0**e) : sprintf("10^{%d}", e)
is_major(m, a, b) = m == 1 || ((m == 2 || m == 5) && b - a < 2 && is_plain(a, b))
tic(m, e, a, b) = e + log10(m) < a || e + log10(m) > b ? "" : \
    sprintf(", '%s' %f %d", is_major(m, a, b) ? tic_text(m, e, a, b) : "", e + log10(m), !is_major(m, a, b))
decade_tics(m, e, a, b) = m > 9 ? "" : tic(m, e, a, b) . decade_tics(m + 1, e, a, b)
tic_list(e, step, a, b) = e > b ? "" : \
    (step == 1 ? decade_tics(1, e, a, b) : tic(1, e, a, b)) . tic_list(e + step, step, a, b)
stepped_tics(step, a, b) = tic_list(step * floor(real(a) / step), step, a, b)[3:*]
exponent_tics(axis, a, b, inches) = \
    "set " . axis . "tics (" . stepped_tics(ceil((b - a) * (axis eq "x" ? 0.27 : 0.16) / inches), a, b) . ")"
