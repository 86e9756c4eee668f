app_sources = files(
  'spw-about.c',
  'spw-action-dialogs.c',
  'spw-application.c',
  'spw-close-question.c',
  'spw-connect-window.c',
  'spw-demo-desktop.c',
  'spw-invocation.c',
  'spw-machine-view.c',
  'spw-machine.c',
  'spw-player.c',
  'spw-shortcuts.c',
  'spw-start-offer.c',
  'spw-views.c',
  'spw-window-actions.c',
  'spw-window.c',
)

app_templates = files(
  'spw-connect-window.ui',
  'spw-help.ui',
  'spw-player.ui',
  'spw-shortcuts.ui',
  'spw-start-offer.ui',
  'spw-window.ui',
)

template_dirs = ['.']
foreach folder : [
  'compact', 'details', 'doctor', 'history', 'models', 'now', 'preferences', 'processes', 'widgets',
]
  subdir(folder)
  template_dirs += folder
endforeach

template_entries = ''
foreach template : app_templates
  template_entries += '<file preprocess="xml-stripblanks">@0@</file>'.format(import('fs').name(template))
endforeach

ui_resources = gnome.compile_resources('spw-ui-resources',
  configure_file(
    input: 'ui.gresource.xml.in',
    output: '@BASENAME@',
    configuration: ids + {'TEMPLATES': template_entries},
  ),
  source_dir: template_dirs + ['../../data'],
  c_name: 'spw_ui',
)
