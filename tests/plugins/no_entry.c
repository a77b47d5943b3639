/* A shared library that is no plug-in. */
int mdg_something_else;
