/* The same tricks in a library that has the CUDA driver's name, and so stands in for it. */
#include "tests/plugins/tricks.c" /* NOLINT(bugprone-suspicious-include) */
