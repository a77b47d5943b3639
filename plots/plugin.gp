# The speedup of a plug-in's stages over the built-in ones.
name = "plugin"
load "bars.gp"
