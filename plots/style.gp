# What all figures share. A figure's script sets `name`, loads this file, and then for each panel p loads panel.gp and
# plots. This file reads NAME.dat, opens the image, and draws the key.
#
# From the command line, as in gnuplot -e "image='pdf'; width=3.3" speedup.gp:
#   image         svg, png or pdf
#   width         in inches
# From a figure's script:
#   panel_height  in inches
#   panel_width   the least, in inches
#   left_margin   room for the y axis, in inches
#   key_style     "points", "lines" or "none"
#
# Text from the data stays in string variables and is drawn with noenhanced, so it is neither run nor taken as markup.
if (!exists("image")) { image = "svg" }
if (!exists("width")) { width = 7.0 }
if (!exists("panel_height")) { panel_height = 2.3 }
if (!exists("left_margin")) { left_margin = 0.72 }
if (!exists("key_style")) { key_style = "points" }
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

# The key has an entry for each different label, in as many columns as fit.
entries = ""
longest = 1
do for [c = 1:curves] {
    if (key_style ne "none" && (sum [b = 1:c] (legend[b] eq legend[c])) == 1) {
        entries = entries . sprintf(" %d", c)
        longest = greater(longest, strlen(legend[c]))
    }
}
key_letters = int((width - 0.8) / letter_width)
key_columns = greater(1, lesser(words(entries), int((width - 0.2) / (0.7 + longest * letter_width))))
key_lines = 1
do for [c in entries] { key_lines = greater(key_lines, line_count(wrap(legend[int(c)], key_letters))) }
key_height = line_height * key_lines * ((words(entries) + key_columns - 1) / key_columns) + 0.08

if (!exists("panel_width")) { panel_width = panels > 4 ? 2.3 : 3.3 }
columns = greater(1, lesser(panels, int(width / panel_width)))
height = key_height + panel_height * ((panels + columns - 1) / columns)

if (image eq "pdf") { set terminal pdfcairo size width, height font "Helvetica,8" fontscale 0.75 background "white" }
if (image eq "png") {
    set terminal pngcairo size 216 * width, 216 * height font "Helvetica,8" fontscale 2.25 linewidth 3 pointscale 3 \
        background "white"
}
if (image eq "svg") {
    set terminal svg size 72 * width, 72 * height dynamic font "Helvetica,8" linewidth 0.7 background "white"
}
set output name . "." . image

# Okabe and Ito's colours, which the colour-blind can tell apart. Dashes and symbols differ too, for print in grey.
array colours[7] = ["#0072B2", "#D55E00", "#000000", "#009E73", "#CC79A7", "#E69F00", "#56B4E9"]
array symbols[9] = [7, 4, 9, 12, 6, 5, 8, 13, 10]
array dashes[4] = [1, 2, 3, 4]
do for [c = 1:curves] {
    n = style[c] - 1
    set style line c linecolor rgb colours[n % 7 + 1] linewidth 1.4 dashtype dashes[n % 4 + 1] \
        pointtype symbols[n % 9 + 1] pointsize 0.55
}

set multiplot
unset key; unset border; unset tics
set margins at screen 0, at screen 1, at screen 0, at screen 1
entry_x(e) = (0.2 + ((e - 1) % key_columns) * (0.7 + longest * letter_width)) / width
entry_y(e) = 1 - (0.04 + line_height * (0.5 + key_lines * ((e - 1) / key_columns))) / height
do for [e = 1:words(entries)] {
    c = int(word(entries, e))
    set arrow from screen entry_x(e), entry_y(e) rto screen 0.4 / width, 0 nohead linestyle c
    if (key_style eq "points") { set label "" at screen entry_x(e) + 0.2 / width, entry_y(e) point linestyle c }
    set label wrap(legend[c], key_letters) at screen entry_x(e) + 0.48 / width, entry_y(e) left noenhanced
}
plot [0:1] [0:1] NaN
unset arrow; unset label

set border 3 linewidth 0.8
# Marks are sized in the terminal's own units.
mark = image eq "png" ? 1.5 : image eq "pdf" ? 0.7 : 0.5
set xtics nomirror out scale mark, mark / 2 offset 0, (image eq "svg" ? 0.35 : 0)
set ytics nomirror out scale mark, mark / 2
set grid linetype 1 linecolor rgb "#DDDDDD" linewidth 0.6
set errorbars 1.2 * mark dashtype solid

# The ends and the tic spacing of an axis, from the least and the greatest value on it.
decade_below(value) = 10.0**floor(log10(value) - 0.04)
decade_above(value) = 10.0**ceil(log10(value) + 0.04)
round_up(value, power) = power * (value <= power ? 1 : value <= 2 * power ? 2 : value <= 5 * power ? 5 : 10)
linear_step(span) = span > 0 ? round_up(span / 4.0, 10.0**floor(log10(span / 4.0))) : 1
