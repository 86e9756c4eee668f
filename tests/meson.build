if get_option('fuzz')
  executable('fuzz', 'fuzz/fuzz.c', dependencies: base_dep, link_args: '-fsanitize=fuzzer')
  subdir_done()
endif

# Only special builds link these. This tells clang-tidy how to compile them.
static_library('unlinked', 'fuzz/fuzz.c', 'helpers/tsan.c', dependencies: base_dep, build_by_default: false)

fs = import('fs')

test_env = environment({
  'SPILLWAY_BUILD_DIR': meson.project_build_root(),
  'G_TEST_SRCDIR': meson.current_source_dir(),
  'G_TEST_BUILDDIR': meson.current_build_dir(),
  'G_SLICE': 'always-malloc',
  'TSAN_OPTIONS': 'halt_on_error=1:atexit_sleep_ms=0:suppressions=' +
    meson.current_source_dir() / 'helpers/tsan.supp',
  'UBSAN_OPTIONS': 'halt_on_error=1:print_stacktrace=1',
})

# Real captures, which belong to others. The tests that need them skip where they are absent.
if get_option('corpus') != ''
  test_env.set('SPILLWAY_CORPUS', meson.project_source_root() / get_option('corpus'))
endif

test_lib = static_library('spillway-test',
  'support/spw-test.c', 'support/spw-timeline.c', 'support/spw-world.c',
  dependencies: base_dep,
)

foreach path : [
  'history/test-history.c', 'history/test-store-races.c', 'client/test-monitor.c', 'probe/test-fdinfo.c',
  'probe/test-gpu-metrics.c', 'probe/test-hidden-spill.c', 'probe/test-pacer.c',
  'project/test-inner-limits.c', 'rules/test-alerts.c',
  'rules/test-culprit.c', 'rules/test-guard.c', 'rules/test-levels.c', 'rules/test-change-filter.c',
  'rules/test-spill.c', 'rules/test-trend.c', 'snapshot/test-properties.c', 'base/test-text.c',
]
  name = fs.stem(path).substring(5)
  program = executable('test-' + name, path,
    link_with: test_lib,
    dependencies: base_dep,
  )
  test(name, program, env: test_env, protocol: 'tap', suite: 'unit', timeout: 600)
endforeach

programs = [spillwayctl, sentinel, compiled_schema]
programs += (gui ? [spillway, desktop_file, metainfo_file, extension_zip] : [])

# Stand-ins for vendor libraries, one for each generation of NVML, and for the kernel below libdrm.
stand_ins = {'cuda': ['cuda', 0], 'dcmi': ['dcmi', 0], 'kernel': ['kernel', 0]}
foreach generation : [1, 2, 3, 4]
  stand_ins += {'nvml-@0@'.format(generation): ['nvml', generation]}
endforeach
foreach name, recipe : stand_ins
  programs += shared_module(name, 'stand-ins/spw-script.c', 'stand-ins/@0@.c'.format(recipe[0]),
    name_prefix: 'stand-in-',
    c_args: ['-DGENERATION=@0@'.format(recipe[1]), '-Wno-missing-prototypes', '-Wno-missing-declarations'],
    include_directories: includes,
    dependencies: [gio_dep, drm_dep.partial_dependency(compile_args: true)],
    override_options: ['b_sanitize=none'],
  )
endforeach

programs += executable('finder', 'helpers/finder.c',
  dependencies: base_dep,
  link_args: ['-Wl,--wrap=fstatat64', '-Wl,--wrap=inotify_init1'],
)
programs += executable('fast-ctl', 'helpers/fast-ctl.c', dependencies: cli_dep)
programs += executable('cuda-job', 'helpers/cuda-job.c',
  dependencies: dependency('dl'),
  override_options: ['b_sanitize=none'],
)
programs += executable('crowd', 'helpers/crowd.c', override_options: ['b_sanitize=none'])
executable('vm-agent', 'vm/agent.c', override_options: ['b_sanitize=none'])
foreach name : ['client', 'load']
  executable('vm-' + name, 'vm/@0@.c'.format(name),
    dependencies: drm_dep.partial_dependency(compile_args: true),
    override_options: ['b_sanitize=none'],
  )
endforeach

python = find_program('/usr/bin/python3', required: false)
if not python.found()
  subdir_done()
endif

programs += translations[0]

# For each suite, the NAME of each FOLDER/test_NAME.py.
suites = {
  'programs': {
    'actions': ['end', 'pause'],
    'cli': [
      'capture', 'clocks', 'command_line', 'history_command', 'metrics', 'privacy', 'read_outs', 'terminal',
      'watch_actions',
    ],
    'client': ['hosts', 'remote', 'replay'],
    'doctor': ['doctor', 'self_test'],
    'history': ['job_records', 'store'],
    'models': [
      'auto_need', 'bad_models', 'catalog', 'estimate', 'fit', 'hub', 'safetensors', 'serving', 'several_gpus',
      'stores',
    ],
    'probe': [
      'amdgpu', 'ascend', 'containers', 'corpus', 'faults', 'instinct', 'integrated', 'intel', 'jobs',
      'labels', 'libraries', 'nvidia', 'nvidia_field', 'nvidia_health', 'nvidia_spill', 'nvml_header',
      'other_drivers', 'processes', 'scan', 'sleep', 'finding', 'more_servers', 'real_servers', 'servers',
    ],
    'project': [
      'docs', 'limits', 'machine_limits', 'model_limits', 'project', 'release', 'service_limits', 'translations',
    ],
    'queue': ['claims', 'gates', 'make_room', 'pin', 'run', 'slots'],
    'watcher': [
      'full_card', 'games', 'guard', 'guard_jobs', 'guard_nvidia', 'guard_replay', 'listen', 'loads', 'morning_after',
      'serve', 'socket', 'takeover', 'warnings',
    ],
  },
}
if gui
  suites += {'desktop': {
    'app': ['accessibility', 'daily_work', 'details', 'doctor_window', 'history_page', 'job_history', 'layout',
            'models_page', 'now_page', 'player', 'preferences', 'soak', 'window'],
    'history': ['history'],
    'project': ['desktop_limits'],
    'watcher': ['background', 'bus', 'lost_display', 'notifications', 'remedies', 'tray'],
  }}
endif

# Started first, so that no core idles at the end.
slow = [
  'daily_work', 'guard', 'history', 'layout', 'libraries', 'lost_display', 'notifications', 'preferences',
  'remedies', 'remote', 'self_test', 'serve', 'service_limits', 'sleep', 'socket', 'takeover', 'window',
]

# Left out of build-aux/test unless they are asked for, to keep that short.
long = [
  'daily_work', 'desktop_limits', 'doctor_window', 'games', 'guard_jobs', 'history', 'history_page', 'hosts',
  'job_history', 'layout', 'now_page',
  'libraries', 'lost_display', 'machine_limits', 'make_room', 'models_page', 'more_servers', 'morning_after',
  'notifications', 'preferences', 'real_servers', 'remedies', 'remote', 'self_test', 'service_limits', 'sleep',
  'takeover',
]

foreach suite, folders : suites
  foreach folder, names : folders
    foreach name : names
      test(name, find_program('run-pytest'),
        args: [folder / 'test_@0@.py'.format(name)] + (gui ? [] : ['-m', 'not desktop']),
        env: test_env,
        depends: programs,
        suite: name in long ? [suite, 'long'] : suite,
        priority: name in slow ? 1 : 0,
        timeout: 600,
      )
    endforeach
  endforeach
endforeach

benchmark('costs', python,
  args: ['benchmark.py'],
  workdir: meson.current_source_dir(),
  env: {'SPILLWAY_BUILD_DIR': meson.project_build_root(), 'PYTHONDONTWRITEBYTECODE': '1'},
  depends: programs,
  timeout: 4000,
  verbose: true,
)
