ids = {'APP_ID': app_id, 'APP_PATH': app_path}

demo_resources = gnome.compile_resources('spw-demo-resources',
  configure_file(input: 'demo.gresource.xml.in', output: '@BASENAME@', configuration: ids),
  c_name: 'spw_demo',
)

if not gui
  subdir_done()
endif

schema = configure_file(
  input: 'spillway.gschema.xml.in',
  output: app_id + '.gschema.xml',
  configuration: ids,
  install_dir: get_option('datadir') / 'glib-2.0' / 'schemas',
)

# The programs find it here when they run from the build folder.
compiled_schema = custom_target('gschemas.compiled',
  input: schema,
  output: 'gschemas.compiled',
  command: [find_program('glib-compile-schemas'), '--strict', '@OUTDIR@'],
  build_by_default: true,
)

desktop_file = i18n.merge_file(
  input: configure_file(input: 'spillway.desktop.in.in', output: '@BASENAME@', configuration: ids),
  output: app_id + '.desktop',
  type: 'desktop',
  po_dir: meson.project_source_root() / 'po',
  install: true,
  install_dir: get_option('datadir') / 'applications',
)

icon_dir = get_option('datadir') / 'icons' / 'hicolor'
install_data('icons/app.svg', rename: app_id + '.svg', install_dir: icon_dir / 'scalable' / 'apps')
install_data('icons/app-symbolic.svg',
  rename: app_id + '-symbolic.svg',
  install_dir: icon_dir / 'symbolic' / 'apps',
)

ui_resources = gnome.compile_resources('spw-ui-resources',
  configure_file(input: 'ui.gresource.xml.in', output: '@BASENAME@', configuration: ids),
  source_dir: ['.', '../src/desktop', '../src/ui'],
  c_name: 'spw_ui',
)
