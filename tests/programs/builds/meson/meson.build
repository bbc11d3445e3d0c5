project('app', 'c', 'cpp', default_options: ['buildtype=release'])

shapes = shared_library('shapes', 'shapes.cc')
shared_module('plugin', 'plugin.c', name_prefix: '')
executable('app', 'app.c', link_with: shapes, dependencies: dependency('dl'))
