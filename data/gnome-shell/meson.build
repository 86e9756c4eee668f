uuid = 'indicator@spillway.github.io'
extension_dir = datadir / 'gnome-shell' / 'extensions' / uuid

extension_files = files(
  'client.js',
  'extension.js',
  'format.js',
  'gauge.js',
  'indicator.js',
  'menu.js',
  'stylesheet.css',
)
extension_files += configure_file(
  input: 'metadata.json.in',
  output: '@BASENAME@',
  configuration: ids + {'UUID': uuid},
)
install_data(extension_files, install_dir: extension_dir)

# The Shell looks for translations here, or else only under its own prefix.
install_symlink('locale',
  pointing_to: get_option('prefix') / get_option('localedir'),
  install_dir: extension_dir,
)

catalogues = []
foreach language : import('fs').read('../../po/LINGUAS').split()
  catalogues += files('../../po' / language + '.po')
endforeach

extension_zip = custom_target('shell-extension',
  input: extension_files + catalogues,
  output: uuid + '.shell-extension.zip',
  command: [find_program('../../build-aux/pack-extension.py'), '@OUTPUT@', '@INPUT@'],
  install: true,
  install_dir: datadir / 'spillway',
)
