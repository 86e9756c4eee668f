subdir('util')
subdir('snapshot')
subdir('rules')
subdir('history')
subdir('wording')
subdir('probe')
subdir('servers')
subdir('actions')
subdir('sources')
subdir('config')
subdir('monitor')
subdir('cli')

# Everything below the user interfaces. Both programs and the tests link it.
base_deps = [gio_dep, json_dep, soup_dep, sqlite_dep, drm_dep, dl_dep, math_dep]
base_lib = static_library('spillway-base',
  util_sources, snapshot_sources, rules_sources, history_sources, wording_sources, probe_sources,
  servers_sources, actions_sources, sources_sources, config_sources, monitor_sources,
  c_pch: 'util/pch.h',
  include_directories: includes,
  dependencies: base_deps,
)
base_dep = declare_dependency(
  link_with: base_lib,
  sources: tsan_sources,
  link_args: tsan_link_args,
  include_directories: includes,
  dependencies: base_deps,
)

spillwayctl = executable('spillwayctl',
  'cli/main.c', cli_sources, demo_resources,
  c_pch: 'util/pch.h',
  dependencies: [base_dep, curses_dep],
  install: true,
)

if gui
  subdir('desktop')
  subdir('ui')
  subdir('app')

  spillway = executable('spillway',
    'app/main.c', app_sources, desktop_sources, ui_sources, demo_resources, ui_resources,
    c_pch: 'ui/pch.h',
    dependencies: [base_dep, gtk_dep, adw_dep],
    install: true,
  )
endif
