project('spillway', 'c',
  version: '0.1.0',
  license: 'GPL-3.0-or-later',
  meson_version: '>= 1.0.0',
  default_options: ['c_std=gnu11', 'warning_level=2', 'buildtype=debugoptimized'],
)

app_id = 'io.github.spillway.Spillway'
app_path = '/' + app_id.replace('.', '/')

gnome = import('gnome')
i18n = import('i18n')
cc = meson.get_compiler('c')
gui = get_option('gui')

gio_dep = dependency('gio-unix-2.0', version: '>= 2.74')
json_dep = dependency('json-glib-1.0', version: '>= 1.6')
soup_dep = dependency('libsoup-3.0', version: '>= 3.2')
sqlite_dep = dependency('sqlite3', version: '>= 3.35')
drm_dep = dependency('libdrm', version: '>= 2.4.114')
dl_dep = dependency('dl')
curses_dep = dependency('ncursesw')
math_dep = cc.find_library('m', required: false)
if gui
  gtk_dep = dependency('gtk4', version: '>= 4.8')
  adw_dep = dependency('libadwaita-1', version: '>= 1.2')
endif

config = configuration_data()
config.set_quoted('APP_ID', app_id)
config.set_quoted('APP_PATH', app_path)
config.set_quoted('VERSION', meson.project_version())
config.set_quoted('GETTEXT_PACKAGE', meson.project_name())
config.set_quoted('BINDIR', get_option('prefix') / get_option('bindir'))
config.set_quoted('LOCALEDIR', get_option('prefix') / get_option('localedir'))
configure_file(output: 'config.h', configuration: config)

# The version macros pin the API to the oldest supported libraries, whatever is installed.
add_project_arguments(
  '-D_GNU_SOURCE',
  '-DGLIB_VERSION_MIN_REQUIRED=GLIB_VERSION_2_74',
  '-DGLIB_VERSION_MAX_ALLOWED=GLIB_VERSION_2_74',
  '-DGDK_VERSION_MIN_REQUIRED=GDK_VERSION_4_8',
  '-DGDK_VERSION_MAX_ALLOWED=GDK_VERSION_4_8',
  '-DADW_VERSION_MIN_REQUIRED=ADW_VERSION_1_2',
  '-DADW_VERSION_MAX_ALLOWED=ADW_VERSION_1_2',
  cc.get_supported_arguments(
    '-Wdate-time',
    '-Wduplicated-branches',
    '-Wduplicated-cond',
    '-Wformat=2',
    '-Wimplicit-fallthrough',
    '-Winit-self',
    '-Wlogical-op',
    '-Wmissing-declarations',
    '-Wmissing-format-attribute',
    '-Wmissing-prototypes',
    '-Wnested-externs',
    '-Wold-style-definition',
    '-Wpointer-arith',
    '-Wshadow',
    '-Wstrict-prototypes',
    '-Wundef',
    '-Wvla',
    '-Wwrite-strings',
    # Callbacks have fixed signatures, and GLib's tables are made to be filled in part.
    '-Wno-unused-parameter',
    '-Wno-missing-field-initializers',
  ),
  language: 'c',
)

tsan_sources = []
tsan_link_args = []
if get_option('b_sanitize') == 'thread'
  tsan_sources = files('tests/helpers/tsan.c')
  foreach name : [
    'array_unref', 'async_queue_pop', 'async_queue_push', 'async_queue_timeout_pop',
    'atomic_rc_box_release_full', 'cond_wait', 'cond_wait_until', 'hash_table_unref',
    'main_context_invoke', 'mutex_lock', 'mutex_trylock', 'mutex_unlock', 'ptr_array_unref', 'task_new',
    'task_return_boolean', 'task_return_error', 'task_return_int', 'task_return_pointer',
    'task_run_in_thread',
  ]
    tsan_link_args += '-Wl,--wrap=g_' + name
  endforeach
endif

if get_option('fuzz')
  add_project_arguments('-fsanitize=fuzzer-no-link', language: 'c')
endif

includes = include_directories('.', 'src')

subdir('data')
subdir('src')
subdir('po')
if get_option('tests')
  subdir('tests')
endif

meson.add_devenv({
  'GSETTINGS_SCHEMA_DIR': meson.project_build_root() / 'data',
  'SPILLWAY_LOCALE_DIR': meson.project_build_root() / 'po',
})

gnome.post_install(
  glib_compile_schemas: true,
  gtk_update_icon_cache: gui,
  update_desktop_database: gui,
)
