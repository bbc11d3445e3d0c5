bin_PROGRAMS = app
app_SOURCES = app.c
app_LDADD = libshapes.la

lib_LTLIBRARIES = libshapes.la
libshapes_la_SOURCES = shapes.cc
libshapes_la_LDFLAGS = -no-undefined -avoid-version

pkglib_LTLIBRARIES = plugin.la
plugin_la_SOURCES = plugin.c
plugin_la_LDFLAGS = -module -avoid-version -export-symbols-regex '^plugin_run'
