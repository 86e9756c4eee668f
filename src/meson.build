base_deps = [gio_dep, json_dep, soup_dep, sqlite_dep, drm_dep, dl_dep, math_dep]

# Everything below the user interfaces, each folder before those that use it. Both programs and the
# tests link it. Each folder logs in a domain of its own.
base_libs = []
foreach name : [
  'base', 'snapshot', 'rules', 'history', 'probe', 'models', 'actions', 'settings', 'client', 'queue',
  'doctor', 'watcher',
]
  subdir(name)
  base_libs = [static_library('spillway-' + name, get_variable(name + '_sources'),
    c_args: '-DG_LOG_DOMAIN="spillway-@0@"'.format(name),
    c_pch: 'base/pch.h',
    include_directories: includes,
    dependencies: base_deps,
  )] + base_libs
endforeach

base_dep = declare_dependency(
  link_with: base_libs,
  sources: tsan_sources,
  link_args: tsan_link_args,
  include_directories: includes,
  dependencies: base_deps,
)

# It links nothing but libc, and no sanitizer, so that all of it can be locked in memory.
sentinel = executable('spillway-sentinel',
  'watcher/sentinel/main.c', 'watcher/sentinel/spw-held-job.c', 'watcher/sentinel/spw-member.c',
  'actions/spw-pause-record.c', 'base/platform/spw-freezer.c', 'rules/spw-room.c', 'rules/spw-step.c',
  include_directories: includes,
  c_args: '-fno-sanitize=all',
  override_options: ['b_sanitize=none'],
  install: true,
)

subdir('cli')
cli_dep = declare_dependency(
  link_with: static_library('spillway-cli', cli_sources,
    c_args: '-DG_LOG_DOMAIN="spillway-cli"',
    c_pch: 'base/pch.h',
    dependencies: [base_dep, curses_dep],
  ),
  sources: common_resources,
  dependencies: [base_dep, curses_dep],
)
spillwayctl = executable('spillwayctl', 'cli/main.c', dependencies: cli_dep, install: true)

if gui
  subdir('app')

  spillway = executable('spillway',
    'app/main.c', app_sources, common_resources, ui_resources,
    c_args: '-DG_LOG_DOMAIN="spillway-app"',
    c_pch: 'app/pch.h',
    dependencies: [base_dep, gtk_dep, adw_dep],
    install: true,
  )
endif
