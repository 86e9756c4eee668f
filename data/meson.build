ids = {
  'APP_ID': app_id,
  'APP_PATH': app_path,
  'BINDIR': get_option('prefix') / get_option('bindir'),
  'VERSION': meson.project_version(),
}
datadir = get_option('datadir')

dbus_interfaces = files(app_id + '.Monitor1.xml')
install_data(dbus_interfaces, install_dir: datadir / 'dbus-1' / 'interfaces')

install_man('man/spillwayctl.1')
install_data('completions/spillwayctl.bash',
  rename: 'spillwayctl',
  install_dir: datadir / 'bash-completion' / 'completions',
)
install_data('completions/_spillwayctl', install_dir: datadir / 'zsh' / 'site-functions')
install_data('completions/spillwayctl.fish', install_dir: datadir / 'fish' / 'vendor_completions.d')

unit_dir = 'lib' / 'systemd' / 'system'
configure_file(
  input: 'prometheus/spillway-metrics.service.in',
  output: '@BASENAME@',
  configuration: ids,
  install_dir: unit_dir,
)
configure_file(
  input: 'systemd/system.service.in',
  output: 'spillway.service',
  configuration: ids,
  install_dir: unit_dir,
)
subdir('systemd')
install_data('systemd/spillway.tmpfiles.conf', rename: 'spillway.conf', install_dir: 'lib' / 'tmpfiles.d')
install_data('prometheus/spillway-metrics.timer', install_dir: unit_dir)
install_data(
  'prometheus/spillway.rules.yml',
  'prometheus/spillway-dashboard.json',
  install_dir: datadir / 'spillway',
)

schema = configure_file(
  input: 'spillway.gschema.xml.in',
  output: app_id + '.gschema.xml',
  configuration: ids,
  install_dir: datadir / 'glib-2.0' / 'schemas',
)

compiled_schema = custom_target('gschemas.compiled',
  input: schema,
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '@OUTDIR@'],
  build_by_default: true,
)

common_resources = gnome.compile_resources('spw-common-resources',
  configure_file(input: 'common.gresource.xml.in', output: '@BASENAME@', configuration: ids),
  source_dir: ['.', '../src/watcher/desktop/tray'],
  dependencies: compiled_schema,
  c_name: 'spw_common',
)

if not gui
  subdir_done()
endif

desktop_file = i18n.merge_file(
  input: configure_file(input: 'spillway.desktop.in.in', output: '@BASENAME@', configuration: ids),
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'applications',
)

metainfo_file = i18n.merge_file(
  input: configure_file(input: 'spillway.metainfo.xml.in.in', output: '@BASENAME@', configuration: ids),
  output: app_id + '.metainfo.xml',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: datadir / 'metainfo',
)

configure_file(
  input: 'spillway.service.in',
  output: app_id + '.service',
  configuration: ids,
  install_dir: datadir / 'dbus-1' / 'services',
)

install_man('man/spillway.1')
install_symlink('spillway',
  pointing_to: 'spillwayctl',
  install_dir: datadir / 'bash-completion' / 'completions',
)

icon_dir = datadir / 'icons' / 'hicolor'
install_data('icons/app.svg', rename: app_id + '.svg', install_dir: icon_dir / 'scalable' / 'apps')
install_data('icons/app-symbolic.svg',
  rename: app_id + '-symbolic.svg',
  install_dir: icon_dir / 'symbolic' / 'apps',
)

subdir('gnome-shell')
