project('app', 'c', 'cpp', default_options: ['buildtype=release'])

assert(meson.get_compiler('c').run('int main(void) { return 0; }').returncode() == 0)

shapes = shared_library('shapes', 'shapes.cc')
shared_module('plugin', 'plugin.c', name_prefix: '')
executable('app', 'app.c', link_with: shapes, dependencies: dependency('dl'))
