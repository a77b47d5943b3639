# What all figures share. A figure's script sets `name`, loads this file, and then for each panel p loads panel.gp and
# plots. This file reads NAME.dat, opens the image, and draws the key.
#
# From the command line, as in gnuplot -e "image='pdf'; width=3.3" speedup.gp:
#   image         svg, png or pdf
#   width         in inches; under 4, the panels that would not fit on a page are left out
#   suffix        of the image's name, before its extension
#   piped         if set, the image goes to standard output
# From a figure's script:
#   panel_height  in inches
#   row_height    what each unit of x adds to that, where x counts rows
#   panel_width   the least, in inches
#   left_margin   room for the y axis, in inches
#   key_style     "both", "lines", "points", or "history" for points in style 1 and lines in the others
#
# Text from the data stays in string variables and is drawn with noenhanced, so it is neither run nor taken as markup.
if (!exists("image")) { image = "svg" }
if (!exists("width")) { width = 7.0 }
if (!exists("panel_height")) { panel_height = 2.1 }
if (!exists("left_margin")) { left_margin = 0.72 }
if (!exists("key_style")) { key_style = "both" }
if (!exists("row_height")) { row_height = 0 }
if (!exists("suffix")) { suffix = "" }
set encoding utf8
data = name . ".dat"

# The curves. Rows after a block's first are its points, which `every ::1` picks.
stats data using 1 nooutput
curves = STATS_blocks
array panel[curves]; array style[curves]; array heading[curves]; array legend[curves]
array x_name[curves]; array y_name[curves]
array x_least[curves]; array x_most[curves]; array y_least[curves]; array y_most[curves]
lesser(a, b) = a < b ? a : b
greater(a, b) = a > b ? a : b
panels = 0
do for [c = 1:curves] {
    stats data index c-1 every ::0::0 using (panel[c] = int($1), style[c] = int($2), heading[c] = strcol(3), \
        legend[c] = strcol(4), x_name[c] = strcol(5), y_name[c] = strcol(6), 0) nooutput
    stats data index c-1 every ::1 using 1 nooutput
    x_least[c] = STATS_min; x_most[c] = STATS_max
    stats data index c-1 every ::1 using 3 nooutput
    y_least[c] = STATS_min
    stats data index c-1 every ::1 using 4 nooutput
    y_most[c] = STATS_max
    panels = greater(panels, panel[c])
}

# Breaks text at spaces into lines of at most n characters, and cuts short a word that is longer.
last_space(text, n) = n < 1 ? 0 : text[n:n] eq " " ? n : last_space(text, n - 1)
wrap(text, n) = strlen(text) <= n ? text : wrap_at(text, n, last_space(text, n + 1))
wrap_at(text, n, at) = at ? text[1:at-1] . "\n" . wrap(text[at+1:*], n) : clip(text, n)
clip(text, n) = strlen(text) <= n ? text : text[1:n/2-1] . "…" . text[strlen(text)-n/2+1:*]
line_count(text) = strstrt(text, "\n") ? 1 + line_count(text[strstrt(text, "\n")+1:*]) : 1

# Sizes in inches, for 8-point type.
line_height = 0.15
letter_width = 0.058

# The key has an entry for each different label, in the order of the styles and in as many columns as fit.
order(c) = (style[c] % 1000 * 1000 + style[c] / 1000) * curves + c
array sorted[curves]
do for [c = 1:curves] { sorted[sum [b = 1:curves] (order(b) <= order(c))] = c }
entries = ""
longest = 1
do for [n = 1:curves] {
    c = sorted[n]
    if ((sum [b = 1:c] (legend[b] eq legend[c])) == 1) {
        entries = entries . sprintf(" %d", c)
        longest = greater(longest, strlen(legend[c]))
    }
}
key_letters = int((width - 0.8) / letter_width)
key_columns = greater(1, lesser(words(entries), int((width - 0.2) / (0.7 + longest * letter_width))))
key_lines = 1
do for [c in entries] { key_lines = greater(key_lines, line_count(wrap(legend[int(c)], key_letters))) }
key_height = line_height * key_lines * ((words(entries) + key_columns - 1) / key_columns) + 0.08

if (!exists("panel_width")) { panel_width = panels == 3 || panels > 4 ? 2.3 : 3.3 }
columns = greater(1, lesser(panels, int(width / panel_width)))
# A tier is a row of panels, as high as the highest of them.
tier_of(p) = (p - 1) / columns + 1
array tier_height[tier_of(panels)]
do for [t = 1:tier_of(panels)] { tier_height[t] = panel_height }
do for [c = 1:curves] {
    t = tier_of(panel[c])
    tier_height[t] = greater(tier_height[t], panel_height + row_height * x_most[c])
}
depth(tiers) = key_height + (sum [t = 1:tiers] tier_height[t])
while (width < 4 && panels > 1 && depth(tier_of(panels)) > 9) { panels = panels - 1 }
height = depth(tier_of(panels))

if (image eq "pdf") { set terminal pdfcairo size width, height font "Helvetica,8" fontscale 0.75 background "white" }
if (image eq "png") {
    set terminal pngcairo size 300 * width, 300 * height font "Helvetica,8" fontscale 3.125 linewidth 4 pointscale 4 \
        background "white"
}
if (image eq "svg") {
    set terminal svg size 72 * width, 72 * height dynamic font "Helvetica,8" linewidth 0.7 background "white"
}
if (!exists("piped")) { set output name . suffix . "." . image }

# Okabe and Ito's colours, which the colour-blind can tell apart. Dashes and symbols differ too, for print in grey.
# A style's thousands count the curves of one back end, which share its colour.
array colours[7] = ["#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
array symbols[9] = [7, 4, 9, 12, 6, 5, 8, 13, 10]
array dashes[4] = [1, 2, 3, 4]
do for [c = 1:curves] {
    n = style[c] % 1000 - 1
    part = style[c] / 1000
    set style line c linecolor rgb colours[n % 7 + 1] linewidth 1.4 dashtype dashes[(n + part) % 4 + 1] \
        pointtype symbols[(n + 3 * part) % 9 + 1] pointsize 0.55
    if (key_style eq "history") { set style line c dashtype 1 + (n == 2) linewidth 1 pointsize 0.3 }
}

set multiplot
unset key; unset border; unset tics
set margins at screen 0, at screen 1, at screen 0, at screen 1
entry_x(e) = (0.2 + ((e - 1) % key_columns) * (0.7 + longest * letter_width)) / width
entry_y(e) = 1 - (0.04 + line_height * (0.5 + key_lines * ((e - 1) / key_columns))) / height
do for [e = 1:words(entries)] {
    c = int(word(entries, e))
    shown = key_style ne "history" ? key_style : style[c] == 1 ? "points" : "lines"
    if (shown ne "points") { set arrow from screen entry_x(e), entry_y(e) rto screen 0.4 / width, 0 nohead linestyle c }
    if (shown ne "lines") { set label "" at screen entry_x(e) + 0.2 / width, entry_y(e) point linestyle c }
    set label wrap(legend[c], key_letters) at screen entry_x(e) + 0.48 / width, entry_y(e) left noenhanced
}
plot [0:1] [0:1] NaN
unset arrow; unset label

set border 3 linewidth 0.8
# Marks are sized in the terminal's own units.
mark = image eq "png" ? 1.4 : image eq "pdf" ? 0.7 : 0.5
set xtics nomirror out scale mark, mark / 2 offset 0, (image eq "svg" ? 0.35 : 0)
set ytics nomirror out scale mark, mark / 2
set grid linetype 1 linecolor rgb "#DDDDDD" linewidth 0.6
set errorbars 1.2 * mark dashtype solid

# The ends and the tic spacing of an axis, from the least and the greatest value on it.
round_up(value, power) = power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10)
linear_step(span) = span > 0 ? round_up(span / 4.0, 10.0**floor(log10(span / 4.0))) : 1

# A logarithmic axis is drawn as one that is linear in the exponent, because gnuplot 5.4 hangs on its own when tics are
# many decades apart. exponent_tics gives the command that marks axis "x" or "y" between two whole exponents.
exponent_below(value) = floor(log10(value) - 0.04)
exponent_above(value) = ceil(log10(value) + 0.04)
minor_tics(e, m) = m > 9 ? "" : sprintf(", '' %f 1", e + log10(m)) . minor_tics(e, m + 1)
tic_list(e, last, step, minor, plain) = sprintf("'%s' %d", plain ? sprintf("%g", 10.0**e) : sprintf("10^{%d}", e), e) . \
    (e + step > last ? "" : (minor ? minor_tics(e, 2) : "") . ", " . tic_list(e + step, last, step, minor, plain))
stepped_tics(a, b, step) = tic_list(step * ceil(real(a) / step), b, step, step == 1, a >= -1 && b <= 2)
exponent_tics(axis, a, b) = "set " . axis . "tics (" . \
    stepped_tics(a, b, b - a <= (axis eq "x" ? 4 : 5) ? 1 : int(linear_step(b - a))) . ")"
